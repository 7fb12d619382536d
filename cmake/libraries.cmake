# Makes NAME and NAME_static from object libraries. Both export only stacktick_*: the archive holds
# one object, linked beforehand, whose hidden symbols are made local.
function(stacktick_library name)
  string(REPLACE _ - file_name ${name})
  set(objects)
  foreach(part IN LISTS ARGN)
    list(APPEND objects $<TARGET_OBJECTS:${part}>)
  endforeach()

  add_library(${name} SHARED ${objects})
  # Threads and forks keep pointers to its code, and a handler cannot bind a symbol on first use.
  target_link_options(${name} PRIVATE LINKER:-z,nodelete,-z,now,-Bsymbolic-functions
                      LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
  set_target_properties(${name} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

  set(merged ${PROJECT_BINARY_DIR}/${file_name}.o)
  add_custom_command(OUTPUT ${merged} DEPENDS ${ARGN} ${objects} COMMAND_EXPAND_LISTS VERBATIM
    COMMAND ${CMAKE_LINKER} -r --gc-sections --gc-keep-exported -o ${merged} ${objects}
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=stacktick_* ${merged})
  add_library(${name}_static STATIC ${merged})

  foreach(target ${name} ${name}_static)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file_name} LINKER_LANGUAGE C)
    target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_link_libraries(${target} PRIVATE Threads::Threads)
    add_library(stacktick::${target} ALIAS ${target})
  endforeach()
endfunction()

stacktick_part(st_embedded sampler/embedded)
stacktick_library(stacktick st_signal_safe st_sampler st_embedded)

# The profile library has its own copy of a few of libstacktick's files, which keep no state.
set(stateless core/ring.c core/${CMAKE_SYSTEM_PROCESSOR}/syscall.S capture/emit.c unwind/tables.c)
list(TRANSFORM stateless PREPEND ${PROJECT_SOURCE_DIR}/src/)
add_library(st_stateless OBJECT ${stateless})
target_include_directories(st_stateless PRIVATE $<TARGET_PROPERTY:st_signal_safe,INCLUDE_DIRECTORIES>)
target_compile_definitions(st_stateless PRIVATE ST_ARCHITECTURE=${CMAKE_SYSTEM_PROCESSOR})
stacktick_library(stacktick_profile st_profile st_stateless)
target_link_libraries(stacktick_profile PUBLIC stacktick PRIVATE st_dependencies)
target_link_options(stacktick_profile PRIVATE LINKER:--no-undefined)
target_link_libraries(stacktick_profile_static PUBLIC stacktick_static PRIVATE st_dependencies)
