#pragma once

#include <stdint.h>

#define ST_VDSO_NAME "linux-vdso.so.1"

enum { ST_MAX_BUILD_ID = 32 };

// Where an ELF image is loaded, and which one it is.
typedef struct st_mapping {
  uint64_t start;
  uint64_t end;  // of its code: the kernel may put the vDSO in the gap before its data
  uint64_t bias; // a loaded address minus the address that the file gives it
  uint32_t build_id_size;
  uint8_t build_id[ST_MAX_BUILD_ID];
} st_mapping;
