#include "unwind/tables.h"

enum {
  POINTER_NATIVE = 0x00,
  POINTER_ULEB128 = 0x01,
  POINTER_U16 = 0x02,
  POINTER_U32 = 0x03,
  POINTER_U64 = 0x04,
  POINTER_SLEB128 = 0x09,
  POINTER_S16 = 0x0a,
  POINTER_S32 = 0x0b,
  POINTER_S64 = 0x0c,
  POINTER_FORMAT = 0x0f,
  POINTER_FROM_HERE = 0x10,
  POINTER_FROM_HEADER = 0x30,
  POINTER_OMITTED = 0xff
};

static uint64_t scan_number(st_scanner *scanner, uint8_t encoding) {
  switch (encoding & POINTER_FORMAT) {
  case POINTER_S32:
    return (int32_t)st_scan_fixed(scanner, 4);
  case POINTER_U32:
    return st_scan_fixed(scanner, 4);
  case POINTER_NATIVE:
  case POINTER_U64:
  case POINTER_S64:
    return st_scan_fixed(scanner, 8);
  case POINTER_U16:
    return st_scan_fixed(scanner, 2);
  case POINTER_S16:
    return (int16_t)st_scan_fixed(scanner, 2);
  case POINTER_ULEB128:
    return st_scan_unsigned(scanner);
  case POINTER_SLEB128:
    return st_scan_signed(scanner);
  default:
    st_scan_fail(scanner);
    return 0;
  }
}

uintptr_t st_scan_pointer(st_scanner *scanner, uint8_t encoding) {
  uintptr_t here = scanner->address + scanner->at;
  uintptr_t value = scan_number(scanner, encoding);
  if ((encoding & ~POINTER_FORMAT) == POINTER_FROM_HERE)
    return here + value;
  if (encoding & ~POINTER_FORMAT)
    st_scan_fail(scanner);
  return value;
}

// A scanner over one record's body. It has failed at the terminator, and past the end.
static st_scanner open_record(const st_span *frames, size_t offset) {
  st_scanner record = st_scan(frames, offset);
  uint64_t length = st_scan_fixed(&record, 4);
  if (length == UINT32_MAX)
    length = st_scan_fixed(&record, 8);
  if (length == 0)
    st_scan_fail(&record);
  st_scan_narrow(&record, length);
  return record;
}

static bool parse_augmentation(st_scanner letters, st_scanner data, st_function_entry *entry) {
  for (;;) {
    switch (st_scan_fixed(&letters, 1)) {
    case 'R':
      entry->pointer_encoding = st_scan_fixed(&data, 1);
      break;
    case 'P':
      scan_number(&data, st_scan_fixed(&data, 1));
      break;
    case 'L':
      st_scan_skip(&data, 1);
      break;
    case 'S':
      entry->is_signal_frame = true;
      break;
    case 'B': // AArch64: signed with the second key
    case 'G': // AArch64: tagged stack
      break;
    default:
      return !data.failed;
    }
  }
}

static bool parse_common(st_scanner record, st_function_entry *entry, bool *augmented) {
  if (st_scan_fixed(&record, 4) != 0)
    return false;
  uint64_t version = st_scan_fixed(&record, 1);
  st_scanner letters = record;
  while (st_scan_fixed(&record, 1))
    continue;
  uint64_t first_letter = st_scan_fixed(&letters, 1);
  *augmented = first_letter == 'z';
  if ((version != 1 && version != 3 && version != 4) || (first_letter && !*augmented))
    return false;
  if (version == 4)
    st_scan_skip(&record, 2); // the sizes of an address and a segment
  entry->code_alignment = st_scan_unsigned(&record);
  entry->data_alignment = st_scan_signed(&record);
  entry->return_register = version == 1 ? st_scan_fixed(&record, 1) : st_scan_unsigned(&record);
  entry->pointer_encoding = POINTER_NATIVE;
  entry->is_signal_frame = false;
  if (*augmented) {
    uint64_t size = st_scan_unsigned(&record);
    if (!parse_augmentation(letters, record, entry))
      return false;
    st_scan_skip(&record, size);
  }
  entry->common_instructions = record;
  return !record.failed;
}

static bool parse_entry(const st_span *frames, size_t offset, st_function_entry *entry) {
  st_scanner record = open_record(frames, offset);
  size_t here = record.at;
  uint64_t back = st_scan_fixed(&record, 4);
  bool augmented;
  if (back == 0 || back > here ||
      !parse_common(open_record(frames, here - back), entry, &augmented))
    return false;
  entry->start = st_scan_pointer(&record, entry->pointer_encoding);
  entry->end = entry->start + scan_number(&record, entry->pointer_encoding);
  if (augmented)
    st_scan_skip(&record, st_scan_unsigned(&record));
  entry->instructions = record;
  return !record.failed;
}

static st_index_entry index_at(const st_tables *tables, size_t position) {
  st_index_entry entry;
  __builtin_memcpy(&entry, (const char *)tables->index + position * sizeof entry, sizeof entry);
  return entry;
}

size_t st_tables_nearest(const st_tables *tables, uintptr_t address) {
  int64_t wanted = address - tables->index_base;
  const char *index = tables->index;
  size_t first = 0;
  for (size_t count = tables->index_count; count > 1; count -= count / 2) {
    // The index is usually out of the cache, so both of the next probes are fetched at once.
    __builtin_prefetch(index + (first + count / 4) * sizeof(st_index_entry));
    __builtin_prefetch(index + (first + count / 2 + count / 4) * sizeof(st_index_entry));
    first += index_at(tables, first + count / 2).function <= wanted ? count / 2 : 0;
  }
  return tables->index_base + index_at(tables, first).entry - tables->frames.address;
}

bool st_tables_find(const st_tables *tables, uintptr_t address, st_function_entry *entry) {
  return tables->index_count &&
         parse_entry(&tables->frames, st_tables_nearest(tables, address), entry) &&
         address >= entry->start && address < entry->end;
}

bool st_tables_read_header(st_tables *tables, const st_span *header) {
  st_scanner scanner = st_scan(header, 0);
  uint8_t version = st_scan_fixed(&scanner, 1);
  uint8_t frames_encoding = st_scan_fixed(&scanner, 1);
  uint8_t count_encoding = st_scan_fixed(&scanner, 1);
  uint8_t index_encoding = st_scan_fixed(&scanner, 1);
  *tables = (st_tables){.frames.address = st_scan_pointer(&scanner, frames_encoding)};
  if (version != 1 || scanner.failed)
    return false;
  if (count_encoding == POINTER_OMITTED || index_encoding != (POINTER_FROM_HEADER | POINTER_S32))
    return true;
  uint64_t count = st_scan_pointer(&scanner, count_encoding);
  if (count <= (scanner.end - scanner.at) / sizeof(st_index_entry)) {
    tables->index = header->bytes + scanner.at;
    tables->index_count = count;
    tables->index_base = header->address;
  }
  return true;
}

static void sift_down(st_index_entry *heap, size_t count, size_t parent) {
  st_index_entry moving = heap[parent];
  for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
    child += child + 1 < count && heap[child + 1].function > heap[child].function;
    if (heap[child].function <= moving.function)
      break;
    heap[parent] = heap[child];
  }
  heap[parent] = moving;
}

// A heap sort, since qsort() may allocate.
static void sort_index(st_index_entry *entries, size_t count) {
  for (size_t parent = count / 2; parent-- > 0;)
    sift_down(entries, count, parent);
  while (count-- > 1) {
    st_index_entry largest = entries[0];
    entries[0] = entries[count];
    entries[count] = largest;
    sift_down(entries, count, 0);
  }
}

size_t st_tables_build_index(st_tables *tables, st_index_entry *entries, size_t capacity) {
  const st_span *frames = &tables->frames;
  size_t count = 0;
  for (size_t offset = 0; offset <= INT32_MAX;) {
    st_scanner record = open_record(frames, offset);
    if (record.failed)
      break;
    st_function_entry entry;
    if (parse_entry(frames, offset, &entry) && entry.end > entry.start) {
      int64_t function = entry.start - frames->address;
      if (function == (int32_t)function && count++ < capacity)
        entries[count - 1] = (st_index_entry){function, offset};
    }
    offset = record.end;
  }
  if (count <= capacity) {
    sort_index(entries, count);
    tables->index = entries;
    tables->index_count = count;
    tables->index_base = frames->address;
  }
  return count;
}
