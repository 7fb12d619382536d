set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
include_directories(${CMAKE_SYSTEM_PROCESSOR})

foreach(name hello_profile tiny_jit)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE stacktick::stacktick_profile)
endforeach()

find_path(LUA_INCLUDE_DIR lua.h PATH_SUFFIXES lua5.4)
find_library(LUA_ARCHIVE liblua5.4.a)
if(NOT LUA_INCLUDE_DIR OR NOT LUA_ARCHIVE)
  message(STATUS "lua_host needs Lua 5.4's static library, so it is left out")
  return()
endif()

add_library(lua_profiling OBJECT lua/host.c lua/code.c lua/walker.c)
target_include_directories(lua_profiling PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(lua_profiling SYSTEM PRIVATE ${LUA_INCLUDE_DIR})
target_link_libraries(lua_profiling INTERFACE ${LUA_ARCHIVE} m ${CMAKE_DL_LIBS})
# The linker puts our few lines around these functions, where Lua's authors would just add them.
target_link_options(lua_profiling INTERFACE
  LINKER:--wrap=lua_load,--wrap=luaV_execute,--wrap=luaC_step,--wrap=luaC_fullgc)

add_executable(lua_host)
target_link_libraries(lua_host PRIVATE lua_profiling stacktick::stacktick_profile)
add_executable(lua_host_static)
target_link_libraries(lua_host_static PRIVATE lua_profiling stacktick::stacktick_profile_static)
# C modules find Lua's functions in the program.
set_target_properties(lua_host lua_host_static PROPERTIES ENABLE_EXPORTS ON)
