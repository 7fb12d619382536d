pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
find_package(Python3 COMPONENTS Interpreter)
if(NOT CMOCKA_FOUND OR NOT Python3_FOUND)
  message(STATUS "The tests need cmocka and Python 3, so they are left out")
  return()
endif()

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(st_test_support STATIC ${support})
target_include_directories(st_test_support PUBLIC . ${PROJECT_SOURCE_DIR}/examples/${CMAKE_SYSTEM_PROCESSOR})
target_compile_definitions(st_test_support PUBLIC TEST_PROGRAMS="${CMAKE_CURRENT_SOURCE_DIR}/programs")
target_link_libraries(st_test_support PUBLIC st_internal PkgConfig::CMOCKA)

if(STACKTICK_FUZZ)
  add_subdirectory(fuzz)
endif()

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.c)
foreach(source IN LISTS unit_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE st_test_support)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS unit TIMEOUT 300)
endforeach()

if(TARGET st_embeds_jvm)
  add_executable(poller_checks java/poller_checks.c)
  target_link_libraries(poller_checks PRIVATE st_embeds_jvm PkgConfig::CMOCKA)
endif()

file(GLOB end_to_end_tests CONFIGURE_DEPENDS e2e/test_*.py)
foreach(source IN LISTS end_to_end_tests)
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest -v ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/e2e)
  set_tests_properties(${name} PROPERTIES LABELS e2e TIMEOUT 900
                       ENVIRONMENT STACKTICK_BUILD=${PROJECT_BINARY_DIR})
endforeach()

# make_profile also serves the tests of the exports.
foreach(name make_profile naming)
  add_executable(${name} ${PROJECT_SOURCE_DIR}/bench/${name}.c)
  target_link_libraries(${name} PRIVATE st_test_support)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
endforeach()

target_link_options(profile_memory_test PRIVATE
                    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray)
target_link_options(profiler_memory_test PRIVATE
                    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray
                    LINKER:--wrap=aligned_alloc,--wrap=strdup,--wrap=mmap)

# The walk again, with signed return addresses, and static without frame pointers.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  foreach(name walk_signed_test walk_static_test)
    add_executable(${name} unit/walk_test.c support/test.c)
    target_include_directories(${name} PRIVATE . static)
    target_link_libraries(${name} PRIVATE st_signal_safe st_sampler Threads::Threads)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES LABELS unit TIMEOUT 300)
  endforeach()
  target_compile_options(walk_signed_test PRIVATE -mbranch-protection=pac-ret+leaf)
  target_compile_options(walk_static_test PRIVATE -fomit-frame-pointer)
  target_link_options(walk_static_test PRIVATE -static)
endif()
