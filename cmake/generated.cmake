# Sources that the build writes: pprof's messages, and the page of `stacktick view`.
find_program(PROTOC_C protoc-c REQUIRED)
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

add_custom_command(OUTPUT ${generated}/pprof.pb-c.c ${generated}/pprof.pb-c.h
  COMMAND ${PROTOC_C} --c_out=${generated} pprof.proto
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/src/export
  DEPENDS ${PROJECT_SOURCE_DIR}/src/export/pprof.proto VERBATIM)

file(GLOB viewer_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/viewer/*)
add_custom_command(OUTPUT ${generated}/viewer_page.c
  COMMAND ${CMAKE_COMMAND} -DVIEWER=${PROJECT_SOURCE_DIR}/viewer -DOUTPUT=${generated}/viewer_page.c
          -P ${CMAKE_CURRENT_LIST_DIR}/embed_viewer.cmake
  DEPENDS ${viewer_files} ${CMAKE_CURRENT_LIST_DIR}/embed_viewer.cmake VERBATIM)

target_sources(st_profile PRIVATE ${generated}/pprof.pb-c.c)
target_sources(st_command_only PRIVATE ${generated}/viewer_page.c)
target_include_directories(st_profile SYSTEM PRIVATE ${generated})
