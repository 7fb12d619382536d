#include "unwind/module_table.h"

#include <string.h>

#include "unwind/self.h"

// The news that a module is gone is kept for this many changes before its slot is used again.
enum { CAPACITY = 4096, NEWS_LIFETIME = 128 };

// A change is stamped with a generation before walks can act on it. A walk that comes between the
// two makes the same change again, so no sample ever gets ahead of the news that it depends on.
typedef enum phase { WRITING, ARRIVING, LIVE, LEAVING, GONE, PHASE_COUNT = 8 } phase;

// `state` is a serial number times PHASE_COUNT, plus the phase. The serial number changes before
// the slot is written, so a reader that finds it the same afterwards has a whole copy.
typedef struct slot_head {
  _Atomic uint64_t state, stamp, start, end;
} slot_head;

// Pages of these that are never written cost nothing.
static slot_head heads[CAPACITY];
static struct {
  st_module_record record;
  char path[ST_MAX_MODULE_PATH];
} bodies[CAPACITY];
static _Atomic size_t slots_used, next_victim;
static _Atomic uint64_t generation;

static phase phase_of(uint64_t state) { return state % PHASE_COUNT; }

static uint64_t serial_of(uint64_t state) { return state - phase_of(state); }

static size_t slot_count(void) {
  size_t used = slots_used;
  return ST_MIN(used, CAPACITY);
}

static bool copy_slot(size_t slot, uint64_t state, st_module_record *record, char *path) {
  st_copy_unchecked(record, (uintptr_t)&bodies[slot].record, sizeof *record);
  if (path)
    st_copy_unchecked(path, (uintptr_t)bodies[slot].path, ST_MAX_MODULE_PATH);
  atomic_thread_fence(memory_order_acquire);
  return serial_of(heads[slot].state) == serial_of(state);
}

static void stamp(slot_head *head) {
  uint64_t seen = generation;
  do {
    uint64_t old = head->stamp;
    while (old <= seen && !atomic_compare_exchange_weak(&head->stamp, &old, seen + 1))
      continue;
  } while (!atomic_compare_exchange_weak(&generation, &seen, seen + 1));
}

static bool advance(slot_head *head, uint64_t from, uint64_t to) {
  return atomic_compare_exchange_strong(&head->state, &from, to);
}

bool st_module_table_find(st_address_range *range, st_module_record *record,
                          st_module_ticket *ticket) {
  st_address_range vacant = {0, UINTPTR_MAX};
  for (size_t slot = 0, count = slot_count(); slot < count; slot++) {
    uint64_t state = heads[slot].state, start = heads[slot].start, end = heads[slot].end;
    if (phase_of(state) != LIVE && phase_of(state) != LEAVING)
      continue;
    *ticket = (st_module_ticket){slot, serial_of(state)};
    if (end <= range->start)
      vacant.start = ST_MAX(vacant.start, end);
    else if (start >= range->end)
      vacant.end = ST_MIN(vacant.end, start);
    else if (phase_of(state) == LEAVING)
      st_module_table_retire(*ticket);
    else if (copy_slot(slot, state, record, NULL))
      return true;
  }
  *range = vacant;
  return false;
}

void st_module_table_retire(st_module_ticket ticket) {
  slot_head *head = &heads[ticket.slot];
  advance(head, ticket.serial + LIVE, ticket.serial + LEAVING);
  if (head->state != ticket.serial + LEAVING)
    return;
  stamp(head);
  advance(head, ticket.serial + LEAVING, ticket.serial + GONE);
}

static bool claim_gone_slot(uint64_t lifetime, size_t *slot) {
  for (*slot = 0; *slot < slot_count(); ++*slot) {
    slot_head *head = &heads[*slot];
    uint64_t state = head->state;
    if (phase_of(state) == GONE && head->stamp + lifetime <= generation &&
        advance(head, state, serial_of(state) + PHASE_COUNT + WRITING))
      return true;
  }
  return false;
}

// Retires some module that can be unloaded. If it is still there, the next walk adds it again.
static void evict(void) {
  for (size_t tries = 0; tries < CAPACITY; tries++) {
    size_t slot = next_victim++ % CAPACITY;
    uint64_t state = heads[slot].state;
    st_module_record record;
    if (phase_of(state) == LIVE && copy_slot(slot, state, &record, NULL) &&
        record.module.key != record.module.start) {
      st_module_table_retire((st_module_ticket){slot, serial_of(state)});
      return;
    }
  }
}

static bool claim_slot(size_t *slot) {
  // Evicting ahead of need lets the news of each eviction live out its time.
  if (slots_used >= CAPACITY - NEWS_LIFETIME)
    evict();
  return claim_gone_slot(NEWS_LIFETIME, slot) || (*slot = slots_used++) < CAPACITY ||
         claim_gone_slot(0, slot);
}

bool st_module_table_add(const st_module_record *record, const char *path) {
  size_t slot;
  if (!claim_slot(&slot))
    return false;
  slot_head *head = &heads[slot];
  uint64_t serial = serial_of(head->state);
  bodies[slot].record = *record;
  memcpy(bodies[slot].path, path, strlen(path) + 1);
  head->start = record->module.start;
  head->end = record->module.end;
  head->state = serial + ARRIVING;
  stamp(head);
  head->state = serial + LIVE;
  return true;
}

uint64_t st_self_module_generation(void) { return generation; }

typedef struct visitor {
  bool (*visit)(void *context, const st_mapping *mapping, const char *path);
  void *context;
} visitor;

static bool is_present(uint64_t state) {
  return phase_of(state) == ARRIVING || phase_of(state) == LIVE;
}

static bool visit_slot(const visitor *to, size_t slot, uint64_t state) {
  st_module_record record;
  char path[ST_MAX_MODULE_PATH];
  return phase_of(state) == WRITING || !copy_slot(slot, state, &record, path) ||
         to->visit(to->context, &record.mapping, is_present(state) ? path : NULL);
}

// The news of a departure may come after that of a module which holds the same addresses now.
static bool revisit_successors(const visitor *to, const slot_head *gone) {
  for (size_t slot = 0; slot < slot_count(); slot++) {
    const slot_head *head = &heads[slot];
    uint64_t state = head->state;
    if (is_present(state) && head->stamp <= gone->stamp && head->start < gone->end &&
        gone->start < head->end && !visit_slot(to, slot, state))
      return false;
  }
  return true;
}

bool st_self_each_module(uint64_t since,
                         bool (*visit)(void *context, const st_mapping *mapping, const char *path),
                         void *context) {
  const visitor to = {visit, context};
  // Slots are taken by stamp, then by position: racing writers may share a stamp for a moment.
  for (uint64_t done = since * CAPACITY + (CAPACITY - 1);;) {
    uint64_t next = UINT64_MAX;
    for (size_t slot = 0, count = slot_count(); slot < count; slot++) {
      uint64_t order =
          atomic_load_explicit(&heads[slot].stamp, memory_order_acquire) * CAPACITY + slot;
      if (order > done && order < next)
        next = order;
    }
    if (next == UINT64_MAX)
      return true;
    size_t slot = next % CAPACITY;
    uint64_t state = heads[slot].state;
    if (!visit_slot(&to, slot, state) ||
        (!is_present(state) && !revisit_successors(&to, &heads[slot])))
      return false;
    done = next;
  }
}
