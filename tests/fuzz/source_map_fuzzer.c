// The input is tried as a whole map, and as the mappings of one, which random JSON seldom reaches.
#include <stdio.h>
#include <stdlib.h>

#include "symbolize/source_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void parse_and_search(const char *text, size_t size) {
  st_source_map *map;
  if (st_source_map_parse(text, size, "/app/a.map", &map, NULL) != STACKTICK_OK)
    return;
  st_original original;
  for (uint32_t place = 0; place < 256; place++)
    st_source_map_find(map, place / 32, place % 32, &original);
  st_source_map_destroy(map);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  parse_and_search((const char *)data, size);
  char *text;
  int length = asprintf(&text,
                        "{\"version\":3,\"sources\":[\"a.ts\",\"../b.ts\"],\"names\":[\"f\",\"g\"],"
                        "\"mappings\":\"%.*s\"}",
                        (int)size, (const char *)data);
  if (length < 0)
    return 0;
  parse_and_search(text, (size_t)length);
  free(text);
  return 0;
}
