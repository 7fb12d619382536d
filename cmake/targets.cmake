# Compiles the folders under src/, and their subfolders for this architecture, as one part.
function(stacktick_part name)
  set(patterns)
  foreach(folder IN LISTS ARGN)
    set(base ${PROJECT_SOURCE_DIR}/src/${folder})
    list(APPEND patterns ${base}/*.c ${base}/${CMAKE_SYSTEM_PROCESSOR}/*.[cS])
  endforeach()
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_library(${name} OBJECT ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(${name} PUBLIC ST_ARCHITECTURE=${CMAKE_SYSTEM_PROCESSOR})
endfunction()

stacktick_part(st_signal_safe core unwind capture)
# Binds imports at load: lazy binding would run the loader in a signal handler, on a large frame.
target_compile_options(st_signal_safe PRIVATE -fno-plt)
stacktick_part(st_sampler sampler inject)
stacktick_part(st_profile base format codemap symbolize outside record profile report export import
               view profiler continuous)
target_link_libraries(st_profile PUBLIC st_dependencies)
include(${CMAKE_CURRENT_LIST_DIR}/generated.cmake)
add_subdirectory(${PROJECT_SOURCE_DIR}/adapters adapters)

# Everything with its inner names visible, for the command and the unit tests.
add_library(st_internal STATIC)
target_link_libraries(st_internal PUBLIC st_signal_safe st_sampler st_profile st_adapters)

include(${CMAKE_CURRENT_LIST_DIR}/libraries.cmake)

stacktick_part(st_cli cli)
add_executable(stacktick_command)
target_link_libraries(st_cli PUBLIC st_internal)
target_link_libraries(stacktick_command PRIVATE st_cli)
set_target_properties(stacktick_command PROPERTIES OUTPUT_NAME stacktick
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

set(STACKTICK_AGENT_FOLDER lib/stacktick)
stacktick_part(st_agent agent)
# The agent's new threads begin with a tail call, which keeps it out of their stacks.
target_compile_options(st_agent PRIVATE -O2)
target_link_libraries(st_agent PRIVATE st_adapters)
add_library(stacktick_agent MODULE)
target_link_libraries(stacktick_agent PRIVATE st_agent st_signal_safe st_sampler st_adapters
                      Threads::Threads ${CMAKE_DL_LIBS})
# Binding a symbol on first use, in a handler, would take the loader's lock.
target_link_options(stacktick_agent PRIVATE LINKER:-z,now,-Bsymbolic
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/agent/agent.map)
set_target_properties(stacktick_agent PROPERTIES OUTPUT_NAME stacktick-agent
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${STACKTICK_AGENT_FOLDER})
target_compile_definitions(st_cli PRIVATE
                           ST_AGENT_UNDER_PREFIX="${STACKTICK_AGENT_FOLDER}/libstacktick-agent.so")
add_dependencies(stacktick_command stacktick_agent)
