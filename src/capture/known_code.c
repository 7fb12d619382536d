#include "capture/known_code.h"

#include "capture/emit.h"
#include "core/macros.h"
#include "core/mix.h"

// Neighbours in memory get neighbouring sets, so that all that overlaps a range is quick to find.
static const unsigned granule_bits[] = {2, 8};

static st_known_entry *set_of(st_known_code *known, int table, uint64_t address) {
  return known->tables[table].sets[(address >> granule_bits[table]) % ST_KNOWN_SETS];
}

// The reader forgets all code when an event is lost, and old code when a generation ends.
static uint64_t key_of(const st_ring_describer *self, uint64_t start, uint64_t fingerprint) {
  uint64_t era = (uint64_t)self->generation << 32 | self->channel->ring->lost_events;
  return st_mix(st_mix(start) ^ fingerprint ^ st_mix(era)) | 1;
}

static uint64_t era(st_describer *describer) {
  st_ring_describer *self = ST_CONTAINER_OF(describer, st_ring_describer, describer);
  if (!self->known->first_asked_ns)
    self->known->first_asked_ns = stacktick_now();
  return key_of(self, (uintptr_t)self->known, self->known->first_asked_ns);
}

void st_known_code_forget(st_known_code *known, uint64_t start, uint64_t length) {
  for (int table = 0; table < 2; table++) {
    uint64_t longest = known->tables[table].longest, granule = 1U << granule_bits[table];
    uint64_t first = (start - ST_MIN(start, longest)) / granule * granule;
    uint64_t end = ST_MIN(start + length, first + granule * ST_KNOWN_SETS);
    for (uint64_t address = first; longest && address < end; address += granule) {
      st_known_entry *set = set_of(known, table, address);
      for (st_known_entry *entry = set; entry < set + ST_KNOWN_WAYS; entry++)
        if (entry->key && ((uint32_t)(entry->start - start) < length ||
                           (uint32_t)(start - entry->start) < entry->length))
          entry->key = 0;
    }
  }
}

static bool knows(st_describer *describer, uintptr_t start, uint64_t fingerprint) {
  st_ring_describer *self = ST_CONTAINER_OF(describer, st_ring_describer, describer);
  uint64_t key = key_of(self, start, fingerprint);
  for (int table = 0; table < 2; table++) {
    const st_known_entry *set = set_of(self->known, table, start);
    for (int way = 0; self->known->tables[table].longest && way < ST_KNOWN_WAYS; way++)
      if (set[way].key == key)
        return true;
  }
  return false;
}

static void remember(st_known_code *known, const stacktick_code *code, uint64_t key) {
  int table = code->length > 1;
  _Atomic uint64_t *longest = &known->tables[table].longest;
  for (uint64_t seen = *longest;
       code->length > seen && !atomic_compare_exchange_weak(longest, &seen, code->length);)
    continue;
  st_known_entry *set = set_of(known, table, code->start);
  st_known_entry *entry = &set[st_mix(stacktick_now()) % ST_KNOWN_WAYS];
  for (int way = 0; way < ST_KNOWN_WAYS; way++)
    if (!set[way].key)
      entry = &set[way];
  entry->start = (uint32_t)code->start;
  entry->length = (uint32_t)ST_MIN(code->length, UINT32_MAX);
  entry->key = key;
}

static void describe(st_describer *describer, const stacktick_code *code, uint64_t fingerprint) {
  st_ring_describer *self = ST_CONTAINER_OF(describer, st_ring_describer, describer);
  uint64_t key = key_of(self, code->start, fingerprint);
  st_known_code_forget(self->known, code->start, code->length);
  if (st_emit_code(self->channel, code, self->generation, ST_NEVER_WAIT))
    remember(self->known, code, key);
  else
    self->failed = true;
}

static void name_thread(st_describer *describer, int thread_id, const char *name) {
  st_ring_describer *self = ST_CONTAINER_OF(describer, st_ring_describer, describer);
  st_emit_thread_name(self->channel, thread_id, name, true);
}

static bool source_map(st_describer *describer, const char *file, const char *piece, bool first) {
  st_ring_describer *self = ST_CONTAINER_OF(describer, st_ring_describer, describer);
  bool sent = st_emit_source_map(self->channel, file, piece, first);
  self->failed |= !sent;
  return sent;
}

st_ring_describer st_ring_describer_make(st_known_code *known, const st_channel *channel) {
  uint32_t generation = 1 + (channel->bell ? channel->bell->past_generations : 0);
  return (st_ring_describer){
      {knows, describe, name_thread, source_map, era}, known, channel, false, generation};
}
