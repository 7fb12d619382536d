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
    COMMAND ${CMAKE_C_COMPILER} -fuse-ld=bfd -r -nostdlib -Wl,--gc-sections,--gc-keep-exported -o ${merged} ${objects}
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
