# Adapters see the public headers alone.
file(GLOB sources CONFIGURE_DEPENDS */*.c */${CMAKE_SYSTEM_PROCESSOR}/*.c)
if(IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/hotspot/${CMAKE_SYSTEM_PROCESSOR})
  list(FILTER sources EXCLUDE REGEX /hotspot/no_walker.c$)
endif()
list(FILTER sources EXCLUDE REGEX /jvmti/[^/]*$)
add_library(st_adapters OBJECT adapters.c ${sources})
target_include_directories(st_adapters PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_compile_definitions(st_adapters PUBLIC ST_ARCHITECTURE=${CMAKE_SYSTEM_PROCESSOR})

add_subdirectory(jvmti)
