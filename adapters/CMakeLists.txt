# Adapters see the public headers alone.
add_library(st_adapters OBJECT adapters.c)
target_include_directories(st_adapters PUBLIC ${PROJECT_SOURCE_DIR}/include .)
