// Fresh memory costs more than what is read into it: these take as little as can be, and in bulk.
#pragma once

#include <stddef.h>

// `size` zeros, which take no memory until they are written. calloc() may write them all. NULL if
// memory runs out.
void *st_pages_create(size_t size);
void st_pages_destroy(void *pages, size_t size);

// For any memory that is about to be filled: spares it a fault for each page.
void st_pages_prepare(void *bytes, size_t size);
