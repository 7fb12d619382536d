#include "v8/machine.h"

#include <cpuid.h>
#include <ucontext.h>

const bool st_v8_machine_known = true;

st_v8_registers st_v8_registers_of(const stacktick_registers *registers) {
  const ucontext_t *context = registers->ucontext;
  if (!context)
    return (st_v8_registers){0};
  const greg_t *values = context->uc_mcontext.gregs;
  return (st_v8_registers){values[REG_R13], values[REG_RDI], values[REG_R12], values[REG_R9]};
}

bool st_v8_has_keys(void) {
  unsigned a, b, c, d;
  return __get_cpuid_count(7, 0, &a, &b, &c, &d) && c & bit_OSPKE;
}

// Each key has two bits: the lower denies all access, the higher only writing.
uint32_t st_v8_open_keys(void) {
  uint32_t keys;
  __asm__ volatile("rdpkru" : "=a"(keys) : "c"(0) : "rdx");
  st_v8_restore_keys((keys | (keys & 0x55555555) << 1) & 0xaaaaaaaa);
  return keys;
}

void st_v8_restore_keys(uint32_t keys) {
  __asm__ volatile("wrpkru" : : "a"(keys), "c"(0), "d"(0) : "memory");
}
