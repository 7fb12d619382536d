#include "hotspot/frames.h"
#include "hotspot/method.h"

// Calls that are inlined deeper count towards their callers.
enum { MAX_DEPTH = 48, NAME_ROOM = 7168, MAX_CHAIN = 1024, FIRST_OPTIMIZED_LEVEL = 4 };
enum { DISTANCE_BITS = 21 };

// An nmethod's debug data: a table of code offsets, each leading to a chain of scopes.
typedef struct debug_data {
  uintptr_t pcs, scopes, scopes_end, metadata;
  size_t pc_count;
} debug_data;

typedef struct scope {
  uint32_t method; // 1 + an index into the metadata
  int32_t bytecode_index;
} scope;

// The outermost scopes at one place.
typedef struct chain {
  scope ring[MAX_DEPTH];
  size_t count; // all of them
} chain;

static scope scope_at(const chain *scopes, size_t depth) {
  return scopes->ring[(scopes->count - 1 - depth) % MAX_DEPTH];
}

static debug_data find_debug_data(const st_jvm_view *view, const st_blob *blob) {
  const st_jvm_layout *layout = view->layout;
  stacktick_reader *reader = view->lasting;
  uintptr_t nmethod = blob->address;
  uint32_t pcs = st_peek32(reader, nmethod + layout->nmethod_pcs),
           pcs_end = st_peek32(reader, nmethod + layout->nmethod_pcs_end);
  debug_data data = {.pc_count = pcs < pcs_end ? (pcs_end - pcs) / layout->pc_size : 0};
  if (layout->nmethod_scopes_address) {
    data.pcs = data.scopes_end = nmethod + pcs;
    data.scopes = st_peek(reader, nmethod + layout->nmethod_scopes_address);
    data.metadata = nmethod + st_peek32(reader, nmethod + layout->nmethod_metadata);
  } else {
    uintptr_t base = st_peek(reader, nmethod + layout->nmethod_immutable_data);
    data.pcs = base + pcs;
    data.scopes = base + pcs_end;
    data.scopes_end = base + st_peek32(reader, nmethod + layout->nmethod_immutable_size);
    data.metadata = st_peek(reader, nmethod + layout->blob_mutable_data) +
                    st_peek32(reader, nmethod + layout->blob_relocation_size);
  }
  return data;
}

static int32_t pc_field(const st_jvm_view *view, const debug_data *data, size_t index,
                        uintptr_t field) {
  return (int32_t)st_peek32(view->reader, data->pcs + index * view->layout->pc_size + field);
}

// An entry stands for the instructions that end at its offset.
static size_t find_pc(const st_jvm_view *view, const debug_data *data, int32_t offset) {
  size_t low = 0, high = data->pc_count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (pc_field(view, data, middle, view->layout->pc_offset) <= offset)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static void read_chain(const st_jvm_view *view, const debug_data *data, size_t index,
                       chain *scopes) {
  scopes->count = 0;
  uint32_t next = index < data->pc_count ? pc_field(view, data, index, view->layout->pc_scope) : 0;
  while (next) {
    enum { THREE_NUMBERS = 15 };
    uintptr_t start = data->scopes + next, left = data->scopes_end - start;
    st_bytes bytes;
    st_bytes_init(&bytes, view->reader, start, left < THREE_NUMBERS ? left : THREE_NUMBERS);
    next = st_jvm_take_number(view, &bytes);
    scope *found = &scopes->ring[scopes->count++ % MAX_DEPTH];
    found->method = st_jvm_take_number(view, &bytes);
    found->bytecode_index = (int32_t)(st_jvm_take_number(view, &bytes) - 1);
    if (bytes.failed || start >= data->scopes_end || scopes->count > MAX_CHAIN) {
      scopes->count = 0;
      return;
    }
  }
}

static uintptr_t method_of(const st_jvm_view *view, const debug_data *data, scope place) {
  return st_peek(view->reader, data->metadata + (place.method - 1) * sizeof(uintptr_t));
}

// Without DebugNonSafepoints, there are entries only at calls and polls. Code between two of them
// gets the scopes that both share. Returns their count, and whether the last one's place is shared.
static size_t shared_depth(const chain *before, const chain *after, size_t depth, bool *placed) {
  for (size_t i = 0; i < depth; i++) {
    if (i == before->count || scope_at(before, i).method != scope_at(after, i).method) {
      *placed = i > 0;
      return i;
    }
    if (scope_at(before, i).bytecode_index != scope_at(after, i).bytecode_index) {
      *placed = false;
      return i + 1;
    }
  }
  return depth;
}

// Returns how many scopes are known to hold at `site`.
static size_t find_scopes(const st_jvm_view *view, const debug_data *data, int32_t offset,
                          chain *scopes, bool *placed) {
  size_t index = find_pc(view, data, offset);
  read_chain(view, data, index, scopes);
  size_t depth = scopes->count < MAX_DEPTH ? scopes->count : MAX_DEPTH;
  if (!depth || view->code->debug_non_safepoints ||
      pc_field(view, data, index, view->layout->pc_offset) == offset + 1)
    return depth;
  chain before;
  read_chain(view, data, index - 1, &before);
  return shared_depth(&before, scopes, depth, placed);
}

static bool describe(const st_jvm_view *view, const st_blob *blob, uintptr_t site, bool in_body,
                     uint64_t fingerprint) {
  uintptr_t outermost = st_peek(view->lasting, blob->address + view->layout->nmethod_method);
  __builtin_prefetch((const void *)outermost);
  debug_data data = find_debug_data(view, blob);
  chain scopes;
  bool placed = true;
  size_t depth =
      in_body ? find_scopes(view, &data, (int32_t)(site - blob->code_start), &scopes, &placed) : 0;
  for (size_t i = 0; i < depth; i++)
    __builtin_prefetch((const void *)method_of(view, &data, scope_at(&scopes, i)));
  if (depth && method_of(view, &data, scope_at(&scopes, 0)) != outermost)
    depth = 0;

  unsigned level = st_nmethod_level(view, blob);
  stacktick_code code = st_site_code(site, level >= FIRST_OPTIMIZED_LEVEL ? STACKTICK_TIER_OPTIMIZED
                                           : level                        ? STACKTICK_TIER_BASELINE
                                                                          : STACKTICK_TIER_STUB);
  char room[NAME_ROOM];
  st_text names = st_text_in(room, sizeof room);
  stacktick_inlined inlined[MAX_DEPTH];
  stacktick_position position = {0};
  size_t named = 0;
  for (; named < (depth ? depth : 1); named++) {
    scope place = depth ? scope_at(&scopes, named) : (scope){0};
    st_method method;
    stacktick_origin origin;
    uint32_t line;
    if (!st_method_read(view, named ? method_of(view, &data, place) : outermost, &method) ||
        !st_method_locate(view, &method, place.bytecode_index < 0 ? 0 : place.bytecode_index,
                          &names, &origin, &line))
      break;
    if (named)
      inlined[named - 1] = (stacktick_inlined){origin, named - 1, position.line, 0};
    else
      code.origin = origin;
    bool has_line = depth ? placed || named + 1 < depth : !in_body;
    position = (stacktick_position){.line = has_line ? line : 0, .inlined = named};
  }
  if (!named)
    return false;
  code.positions = &position;
  code.position_count = 1;
  code.inlined = inlined;
  code.inlined_count = named - 1;
  stacktick_walk_describe(view->walk, &code, fingerprint);
  return true;
}

static uint64_t fingerprint_of(const st_blob *blob, bool in_body) {
  return st_mix(blob->address, (uint64_t)blob->id << 1 | in_body);
}

// One word in st_site_slot().
typedef union call {
  uint64_t word;
  struct {
    uint32_t proof;
    uint32_t distance : DISTANCE_BITS; // from its nmethod to the return address
    uint32_t frame_words : 32 - DISTANCE_BITS;
  };
} call;

static uint64_t *slot_of_call(const st_jvm_view *view, uintptr_t pc) {
  return st_site_slot(view, st_mix(0, pc));
}

bool st_push_compiled(const st_jvm_view *view, const st_blob *blob, uintptr_t site, bool in_body) {
  uint64_t fingerprint = fingerprint_of(blob, in_body);
  if (st_site_known(view, site, fingerprint))
    return st_site_push(view, site);
  if (!in_body) // this replaces what a remembered call relies on
    __atomic_store_n(slot_of_call(view, site + 1), 0, __ATOMIC_RELAXED);
  return describe(view, blob, site, in_body, fingerprint) && st_site_push(view, site);
}

// Holds for as long as the same nmethod is in use there. The walk need not wait for these loads.
static uint32_t prove(const st_jvm_view *view, uintptr_t pc, call known) {
  const st_jvm_layout *layout = view->layout;
  uintptr_t nmethod = pc - known.distance;
  st_jvm_leave_footprint(view, nmethod);
  st_jvm_leave_footprint(view, nmethod + layout->nmethod_id);
  uint64_t id = st_peek32(view->lasting, nmethod + layout->nmethod_id);
  uint64_t used = st_jvm_peek(view->lasting, nmethod - layout->block_size + layout->block_used, 1);
  uint32_t frame_words = st_peek32(view->lasting, nmethod + layout->blob_frame_words);
  return st_mix(st_mix(st_mix(view->era, pc), known.word >> 32 ^ used << 32),
                id << 32 | frame_words);
}

void st_remember_call(const st_jvm_view *view, const st_blob *blob, uintptr_t pc) {
  call known = {.distance = pc - blob->address, .frame_words = blob->frame_size / sizeof pc};
  if (!view->jvm->direct || known.distance != pc - blob->address ||
      known.frame_words * sizeof pc != blob->frame_size ||
      !st_site_known(view, pc - 1, fingerprint_of(blob, true)))
    return;
  known.proof = prove(view, pc, known);
  __atomic_store_n(slot_of_call(view, pc), known.word, __ATOMIC_RELAXED);
}

uintptr_t st_recall_frame_size(const st_jvm_view *view, const st_code_heap *heap, uintptr_t pc) {
  call known = {.word = __atomic_load_n(slot_of_call(view, pc), __ATOMIC_RELAXED)};
  bool readable = view->jvm->direct && known.distance >= view->layout->nmethod_header &&
                  pc - heap->start >= known.distance + view->layout->block_size &&
                  pc < st_code_heap_top(view, heap);
  return readable && known.proof == prove(view, pc, known) ? known.frame_words * sizeof pc : 0;
}
