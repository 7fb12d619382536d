# Each *_fuzzer.c here is a libFuzzer target. `make fuzz` runs them all.
file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzzer.c)
foreach(source IN LISTS fuzzers)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE st_test_support)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
