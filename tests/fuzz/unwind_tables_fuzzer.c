#include "support/hostile_tables.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  walk_hostile_tables(bytes, size);
  return 0;
}
