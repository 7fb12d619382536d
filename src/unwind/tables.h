// .eh_frame and its index, as the Linux Standard Base lays them out. Any bytes are safe to parse.
#pragma once

#include "unwind/cursor.h"

// Where a function starts, and where its entry is, both from `index_base`.
typedef struct st_index_entry {
  int32_t function, entry;
} st_index_entry;

// All zeros is a module without tables.
typedef struct st_tables {
  st_span frames;    // .eh_frame, with or without whatever follows it
  const void *index; // st_index_entry, sorted by function; need not be aligned
  size_t index_count;
  uintptr_t index_base;
} st_tables;

// One function's entry (FDE), with what it shares with others (CIE).
typedef struct st_function_entry {
  uintptr_t start, end;
  st_scanner common_instructions, instructions;
  uint64_t code_alignment, data_alignment, return_register;
  uint8_t pointer_encoding;
  bool is_signal_frame;
} st_function_entry;

// Takes the index from `header`, a .eh_frame_hdr, and sets `frames.address` for the caller to fill
// in the rest. Returns false if it is no such header. A header may have an empty index.
bool st_tables_read_header(st_tables *tables, const st_span *header);

// For a file with no .eh_frame_hdr: indexes `frames` into `entries`, which must outlive `tables`.
// Returns how many entries that takes, and sets the index only if they fit.
size_t st_tables_build_index(st_tables *tables, st_index_entry *entries, size_t capacity);

// The offset in `frames` of the only entry that can cover `address`. The index must not be empty.
size_t st_tables_nearest(const st_tables *tables, uintptr_t address);

bool st_tables_find(const st_tables *tables, uintptr_t address, st_function_entry *entry);

// Reads a pointer in one of the DW_EH_PE encodings.
uintptr_t st_scan_pointer(st_scanner *scanner, uint8_t encoding);
