// Names the stubs through which an image calls other images' functions.
#pragma once

#include "symbolize/symbols.h"

// The linker's stubs have no symbols, so they are told by their section.
typedef struct st_plt_sections {
  const Elf64_Shdr *each[4];
} st_plt_sections;

st_plt_sections st_plt_sections_of(const st_elf *image);
const Elf64_Shdr *st_plt_section(const st_plt_sections *sections, uint64_t address);

// The symbol that the stub at `address` jumps to, or NULL. `functions` names the targets that the
// image picks for itself at load time.
const char *st_plt_target(const st_elf *image, const Elf64_Shdr *stubs, uint64_t address,
                          st_symbols *dynamic, st_symbols *functions);

// The exported function that does nothing but jump to `start`. In many kernels' vDSO, that is the
// only name that the real code has. `dynamic` must have been searched before.
bool st_plt_forwarder(const st_elf *image, st_symbols *dynamic, uint64_t start, st_symbol *symbol);

enum { ST_PLT_STUB_SIZE = 16 };

// For each architecture; they give 0 for other code.

// The address of the slot that a stub jumps through.
uint64_t st_plt_slot(const uint8_t *code, size_t size, uint64_t address);

// Where code that starts with a direct jump goes.
uint64_t st_jump_target(const uint8_t code[ST_PLT_STUB_SIZE], uint64_t address);
