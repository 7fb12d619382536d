add_executable(gaps gaps.c)
target_link_libraries(gaps PRIVATE st_internal)

pkg_check_modules(LIBUNWIND QUIET IMPORTED_TARGET libunwind)
if(LIBUNWIND_FOUND)
  add_executable(stack_sample stack_sample.c)
  target_compile_options(stack_sample PRIVATE -fomit-frame-pointer)
  target_link_libraries(stack_sample PRIVATE st_internal PkgConfig::LIBUNWIND ${CMAKE_DL_LIBS})
endif()

add_executable(code_events code_events.c)
target_link_libraries(code_events PRIVATE st_internal)
