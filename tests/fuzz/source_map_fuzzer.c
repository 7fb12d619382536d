#include "symbolize/source_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  st_source_map *map;
  if (st_source_map_parse((const char *)data, size, "/app/a.map", &map, NULL) != STACKTICK_OK)
    return 0;
  st_original original;
  for (uint32_t place = 0; place < 256; place++)
    st_source_map_find(map, place / 32, place % 32, &original);
  st_source_map_destroy(map);
  return 0;
}
