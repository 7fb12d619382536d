#include "hotspot/layout.h"

#include <stdio.h>
#include <string.h>

#include "common/bytes.h"

enum { MAX_ENTRIES = 20000, PAGE = 4096 };

static const struct row {
  size_t member;
  bool needed;
  const char *names;
} rows[] = {
#define ROW(member, needed, names) {offsetof(st_jvm_layout, member), needed, names},
    ST_JVM_LAYOUT(ROW)
#undef ROW
};

enum { ROW_COUNT = sizeof rows / sizeof *rows, MAX_NAMES = 3 * ROW_COUNT };

// The VM exports thousands of names, so they are matched by hash.
typedef struct search {
  stacktick_target *target;
  st_jvm_layout *layout;
  size_t name_count;
  uint64_t hashes[MAX_NAMES];
  uint8_t row_of[MAX_NAMES];
  bool found[ROW_COUNT];
} search;

bool st_jvm_read_string(stacktick_reader *reader, uintptr_t address, char *out, size_t size) {
  size--;
  for (size_t done = 0, part; address && done < size; done += part) {
    part = PAGE - (address + done) % PAGE; // the next page may not be there
    part = part < size - done ? part : size - done;
    if (!stacktick_read(reader, address + done, out + done, part))
      return false;
    if (memchr(out + done, 0, part))
      break;
  }
  out[size] = 0;
  return address != 0;
}

static uint64_t hash_word(uint64_t hash, const char *word) {
  for (; *word && *word != ' '; word++)
    hash = st_mix(hash, (unsigned char)*word);
  return hash;
}

static uint64_t hash_name_at(search *s, uint64_t hash, uintptr_t pointer) {
  stacktick_reader *reader = s->target->reader;
  char name[64];
  bool read = st_jvm_read_string(reader, st_peek(reader, pointer), name, sizeof name);
  return read && !strchr(name, ' ') ? hash_word(hash, name) : 0;
}

static void offer(search *s, uint64_t hash, uintptr_t value) {
  for (size_t i = 0; i < s->name_count; i++)
    if (s->hashes[i] == hash) {
      memcpy((char *)s->layout + rows[s->row_of[i]].member, &value, sizeof value);
      s->found[s->row_of[i]] = true;
    }
}

// The value of the exported variable gHotSpotVM<table><part>.
static uintptr_t exported(search *s, const char *table, const char *part) {
  char name[64];
  snprintf(name, sizeof name, "gHotSpotVM%s%s", table, part);
  uintptr_t address = s->target->find_symbol(s->target, name);
  return address ? st_peek(s->target->reader, address) : 0;
}

static void read_fields(search *s) {
  stacktick_reader *reader = s->target->reader;
  uintptr_t entry = exported(s, "Struct", "s"), stride = exported(s, "Struct", "EntryArrayStride"),
            type = exported(s, "Struct", "EntryTypeNameOffset"),
            field = exported(s, "Struct", "EntryFieldNameOffset"),
            is_static = exported(s, "Struct", "EntryIsStaticOffset"),
            offset = exported(s, "Struct", "EntryOffsetOffset"),
            address = exported(s, "Struct", "EntryAddressOffset");
  for (int i = 0; entry && i < MAX_ENTRIES && st_peek(reader, entry + type); i++, entry += stride)
    offer(s, hash_name_at(s, hash_word(hash_name_at(s, 0, entry + type), "::"), entry + field),
          st_peek(reader, entry + (st_peek32(reader, entry + is_static) ? address : offset)));
}

static void read_numbers(search *s, const char *table, const char *name_part,
                         const char *value_part) {
  stacktick_reader *reader = s->target->reader;
  uintptr_t entry = exported(s, table, "s"), stride = exported(s, table, "EntryArrayStride"),
            name = exported(s, table, name_part), value = exported(s, table, value_part);
  // All that are wanted fit in an int.
  for (int i = 0; entry && i < MAX_ENTRIES && st_peek(reader, entry + name); i++, entry += stride)
    offer(s, hash_name_at(s, 0, entry + name), (int32_t)st_peek32(reader, entry + value));
}

static void read_flags(search *s) {
  stacktick_reader *reader = s->target->reader;
  const st_jvm_layout *layout = s->layout;
  if (!layout->flags || !layout->flag_count)
    return;
  uintptr_t flag = st_peek(reader, layout->flags), count = st_peek(reader, layout->flag_count);
  for (size_t i = 0; i < count && i < MAX_ENTRIES; i++, flag += layout->flag_size)
    offer(s, hash_name_at(s, hash_word(0, "-XX::"), flag + layout->flag_name),
          st_peek(reader, flag + layout->flag_address));
}

// The tables say where things are, but not how frames and debug data are encoded.
static bool is_known(const st_jvm_layout *layout) {
  bool data_inside =
      layout->blob_code_address && layout->nmethod_scopes_address && layout->nmethod_metadata;
  bool data_outside = layout->blob_code && layout->blob_mutable_data &&
                      layout->blob_relocation_size && layout->nmethod_immutable_data &&
                      layout->nmethod_immutable_size;
  return layout->release >= 17 && layout->release <= 25 && data_inside != data_outside;
}

bool st_jvm_read_layout(stacktick_target *target, st_jvm_layout *layout) {
  *layout = (st_jvm_layout){0};
  search s = {.target = target, .layout = layout};
  for (size_t i = 0; i < ROW_COUNT; i++)
    for (const char *name = rows[i].names; name; name = strchr(name, ' '), name += name != NULL) {
      s.hashes[s.name_count] = hash_word(0, name);
      s.row_of[s.name_count++] = i;
    }
  read_fields(&s);
  read_numbers(&s, "Type", "EntryTypeNameOffset", "EntrySizeOffset");
  read_numbers(&s, "IntConstant", "EntryNameOffset", "EntryValueOffset");
  read_numbers(&s, "LongConstant", "EntryNameOffset", "EntryValueOffset");
  read_flags(&s);
  if (layout->version)
    layout->release = (int)st_peek32(target->reader, layout->version);
  for (size_t i = 0; i < ROW_COUNT; i++)
    if (rows[i].needed && !s.found[i])
      return false;
  return is_known(layout);
}
