#include "record/sites.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/macros.h"
#include "core/mix.h"

// An address that was sampled while no code was known there. Code discovered late can name it.
typedef struct unknown_site {
  st_span span;
  uint32_t site;
  uint64_t first_seen_ns;
  uint64_t epoch;
  struct unknown_site *earlier; // the same address in an earlier epoch
} unknown_site;

static void free_unknown_sites(void *latest) {
  for (unknown_site *each = latest, *earlier; each; each = earlier) {
    earlier = each->earlier;
    free(each);
  }
}

// Sets `is_new` if the site has yet to be named.
static uint32_t intern_site(st_recording *recording, uint64_t key, bool *is_new) {
  st_segment *segment = &recording->segment;
  uint32_t site = st_map_intern(&segment->sites, key, segment->site_count);
  *is_new = site == segment->site_count;
  segment->site_count += *is_new;
  return st_recording_got(recording, site != ST_ABSENT) ? site : segment->site_count++;
}

static uint32_t native_site(st_recording *recording, st_binary *binary, uint64_t address) {
  bool is_new;
  uint32_t site = intern_site(recording, st_mix((uintptr_t)binary) + address, &is_new);
  if (is_new)
    st_recording_got(recording, binary && st_namer_add(recording->namer, binary, address, site));
  return site;
}

uint32_t st_sites_agent(st_process *process) {
  static const st_place place = {.function.name = "[stacktick]"};
  bool is_new;
  uint32_t site = intern_site(process->recording, (uintptr_t)&place, &is_new);
  if (is_new)
    st_writer_name_site(process->recording->segment.writer, site, &place, 1);
  return site;
}

static uint64_t hash_places(const st_place *places, size_t count) {
  uint64_t hash = 0;
  for (const st_place *place = places; place < places + count; place++) {
    const stacktick_function *function = &place->function;
    uint32_t numbers[] = {function->line, function->column, function->language,
                          place->line,    place->column,    place->tier};
    hash = XXH3_64bits_withSeed(numbers, sizeof numbers, hash);
    hash = XXH3_64bits_withSeed(function->name, strlen(function->name), hash);
    hash = XXH3_64bits_withSeed(function->file, strlen(function->file), hash);
  }
  return hash;
}

static size_t find_places(st_process *process, const st_code *code, uint32_t position,
                          st_place *places) {
  size_t count = st_code_places(code, position, places);
  for (size_t i = 0; i < count; i++)
    st_source_maps_apply(&process->recording->source_maps, process->pid, &places[i]);
  return count;
}

// Each segment looks at source files anew, and must still doubt one that was edited after its code
// was made. That was no later than its first sample, nor earlier than the process's start.
static uint64_t loaded_ns(st_process *process, const char *file) {
  enum { MOST_FILES = 4096, UNIT_NS = 10 * ST_MILLISECOND };
  uint64_t key = XXH3_64bits(file, strlen(file));
  uint32_t now = (uint32_t)((stacktick_now() - process->start_ns) / UNIT_NS + 1);
  uint32_t first = process->file_times.count < MOST_FILES
                       ? st_map_intern(&process->file_times, key, now)
                       : st_map_get(&process->file_times, key);
  return process->start_ns + (first == ST_ABSENT ? 0 : (uint64_t)first * UNIT_NS);
}

static void name_generated(st_process *process, uint32_t site, st_place *places, size_t count) {
  const st_segment *segment = &process->recording->segment;
  for (st_place *place = places; place < places + count; place++)
    place->built_unix_ns = segment->start_unix_ns - segment->start_ns +
                           loaded_ns(process, place->file ? place->file : place->function.file);
  st_writer_name_site(segment->writer, site, places, count);
}

// Sites are shared by what they say, so that code which is made over and over adds none.
static uint32_t site_of_position(st_process *process, const st_code *code, uint32_t position) {
  st_place places[ST_MAX_INLINE_DEPTH];
  size_t count = find_places(process, code, position, places);
  bool is_new;
  uint32_t site = intern_site(process->recording, hash_places(places, count), &is_new);
  if (is_new)
    name_generated(process, site, places, count);
  return site;
}

static uint32_t generated_site(st_process *process, const st_placed_code *placed,
                               uint64_t address) {
  st_code *code = placed->code;
  uint32_t position = st_code_position(code, address - placed->span.start);
  size_t size = (code->record.position_count + (size_t)1) * sizeof *code->sites;
  if (!code->sites && !(code->sites = malloc(size)))
    return site_of_position(process, code, position);
  if (code->sites_segment != process->recording->segment.serial) {
    code->sites_segment = process->recording->segment.serial;
    memset(code->sites, 0xff, size);
  }
  if (code->sites[position] == STACKTICK_NO_INDEX)
    code->sites[position] = site_of_position(process, code, position);
  return code->sites[position];
}

// The site that the runtime's own files may name, or NULL. A site that was settled is not reused.
static uint32_t *site_for_files(st_process *process, uint64_t address, uint64_t time_ns,
                                bool settled) {
  if (!process->jit)
    return NULL;
  if (settled)
    st_jit_retire_sites(process->jit, address);
  uint32_t *site = st_jit_site(process->jit, address, time_ns);
  process->version += st_jit_has_files(process->jit);
  return site;
}

static uint32_t site_with_no_code(st_process *process, uint64_t address, uint64_t time_ns) {
  st_span span = {address, address + 1};
  unknown_site *known = st_range_tree_find(&process->unknown_sites, span);
  unknown_site *earlier = NULL;
  if (known && known->epoch != process->unknown_epoch) {
    earlier = st_range_tree_take(&process->unknown_sites, span);
    known = NULL;
  }
  uint32_t *listed = site_for_files(process, address, time_ns, !known);
  if (known && (!listed || *listed != ST_ABSENT))
    return listed ? *listed : known->site;
  uint32_t site = process->recording->segment.site_count++;
  if (listed)
    *listed = site;
  if (known)
    return site;
  known = malloc(sizeof *known);
  if (known)
    *known = (unknown_site){span, site, time_ns, process->unknown_epoch, earlier};
  if (!st_recording_got(process->recording,
                        known && st_range_tree_insert(&process->unknown_sites, known)))
    free_unknown_sites(known ? known : earlier);
  return site;
}

// A runtime that is described an address at a time makes the code map deep, and slow to search.
typedef struct st_found_site {
  stacktick_frame frame;
  uint32_t version, site;
} found_site;

enum { FOUND_SITES = 1 << 14 };

static uint32_t remember(st_process *process, stacktick_frame frame, uint32_t site) {
  if (!process->found_sites && process->code.tree.root)
    process->found_sites = calloc(FOUND_SITES, sizeof(found_site));
  if (process->found_sites)
    process->found_sites[st_mix(frame) % FOUND_SITES] =
        (found_site){frame, (uint32_t)process->version, site};
  return site;
}

uint32_t st_sites_find(st_process *process, stacktick_frame frame, uint64_t time_ns) {
  const found_site *found =
      process->found_sites ? &process->found_sites[st_mix(frame) % FOUND_SITES] : NULL;
  if (found && frame && found->frame == frame && found->version == (uint32_t)process->version)
    return found->site;
  st_recording *recording = process->recording;
  stacktick_frame_kind kind = stacktick_frame_kind_of(frame);
  uint64_t address = stacktick_frame_address(frame);
  if (kind == STACKTICK_FRAME_KERNEL)
    return native_site(recording, st_symbolizer_kernel(recording->symbolizer), address);
  address -= kind == STACKTICK_FRAME_RETURN && address;
  const st_placed_code *placed = st_code_map_find(&process->code, address);
  if (placed)
    return remember(process, frame, generated_site(process, placed, address));
  const st_loaded_module *module =
      st_range_tree_find(&process->modules, (st_span){address, address + 1});
  if (module && kind != STACKTICK_FRAME_BYTECODE)
    return remember(process, frame,
                    native_site(recording, module->binary, address - module->mapping.bias));
  return site_with_no_code(process, address, time_ns);
}

// Whatever is sampled in `span` from now on is other code than what was sampled there before.
// That earlier code is `discovered`, if that has been there since before its first sample.
static void settle_unknown_sites(st_process *process, st_span span, const st_code *discovered) {
  for (unknown_site *latest; (latest = st_range_tree_take(&process->unknown_sites, span));) {
    process->version++;
    for (const unknown_site *old = latest;
         discovered && old && discovered->record.since <= old->first_seen_ns; old = old->earlier) {
      st_place places[ST_MAX_INLINE_DEPTH];
      uint32_t position = st_code_position(discovered, old->span.start - span.start);
      name_generated(process, old->site, places,
                     find_places(process, discovered, position, places));
    }
    free_unknown_sites(latest);
  }
}

static bool is_same_module(const st_mapping *a, const st_mapping *b) {
  return a->start == b->start && a->end == b->end && a->bias == b->bias && a->build_id_size &&
         a->build_id_size == b->build_id_size &&
         memcmp(a->build_id, b->build_id, a->build_id_size) == 0;
}

bool st_sites_load_module(st_process *process, const st_mapping *mapping, const char *path) {
  st_span span = {mapping->start, mapping->end};
  if (span.start >= span.end || mapping->build_id_size > ST_MAX_BUILD_ID)
    return false;
  st_loaded_module *module = st_range_tree_find(&process->modules, span);
  if (path && module && is_same_module(&module->mapping, mapping))
    return true;
  while ((module = st_range_tree_take(&process->modules, span)))
    free(module);
  settle_unknown_sites(process, span, NULL);
  process->version++;
  if (!path)
    return true;
  st_recording *recording = process->recording;
  if (recording->agent && strcmp(path, recording->agent) == 0) {
    process->agent = span;
    return true;
  }
  module = malloc(sizeof *module);
  if (module)
    *module = (st_loaded_module){span, *mapping};
  if (module)
    module->binary = st_symbolizer_open(recording->symbolizer, process->pid, mapping,
                                        *path || !process->program ? path : process->program);
  if (!st_recording_got(recording, module && module->binary &&
                                       st_range_tree_insert(&process->modules, module)))
    free(module);
  return true;
}

static void place_code(st_process *process, uint64_t start, st_code *code, bool discovered) {
  st_span span = {start, start + code->record.length};
  // Walkers describe something new in most samples. That alone leaves earlier stacks as they were.
  process->version +=
      st_range_tree_find(&process->code.tree, span) || st_range_tree_find(&process->modules, span);
  settle_unknown_sites(process, span, discovered ? code : NULL);
  st_recording_got(process->recording, st_code_map_add(&process->code, start, code));
  st_code_release(code);
}

bool st_sites_add_code(st_process *process, const void *payload, size_t size) {
  st_code *code;
  stacktick_error error = st_code_parse(payload, size, &code);
  if (!error) {
    process->recording->descriptions += code->record.generation != 0;
    place_code(process, code->record.start, code, code->record.since);
  }
  st_recording_got(process->recording, error != STACKTICK_NO_MEMORY);
  return error != STACKTICK_MALFORMED;
}

bool st_sites_move_code(st_process *process, uint64_t from, uint64_t to) {
  if ((from | to) >> 56)
    return false;
  st_code *code = st_code_map_take(&process->code, from);
  if (code) {
    place_code(process, to, code, false);
  } else {
    // Code that we never heard of still displaces what was there.
    st_code_map_erase(&process->code, (st_span){to, to + 1});
    process->unknown_epoch++;
  }
  process->version++;
  return true;
}

void st_sites_remove_code(st_process *process, uint64_t start) {
  st_code *code = start >> 56 ? NULL : st_code_map_take(&process->code, start);
  if (code)
    st_code_release(code);
  else
    process->unknown_epoch++;
  process->version++;
}

void st_sites_note_lost_events(st_process *process, uint32_t lost_events) {
  if ((int32_t)(lost_events - process->lost_events_applied) <= 0)
    return;
  process->lost_events_applied = lost_events;
  st_code_map_clear(&process->code);
  st_sites_end_segment(process);
}

typedef struct file_naming {
  st_name_sink sink;
  st_writer *writer;
} file_naming;

static void take_listed_name(st_name_sink *sink, size_t site, const st_place *places,
                             size_t count) {
  st_writer_name_site(ST_CONTAINER_OF(sink, file_naming, sink)->writer, site, places, count);
}

void st_sites_name_from_files(st_process *process, bool ended) {
  file_naming naming = {{take_listed_name}, process->recording->segment.writer};
  if (process->jit && naming.writer)
    st_jit_name_sites(process->jit, ended, &naming.sink);
}

void st_sites_end_segment(st_process *process) {
  st_range_tree_clear(&process->unknown_sites, free_unknown_sites);
  process->version++;
}

void st_sites_deinit(st_process *process) {
  st_sites_name_from_files(process, true);
  st_jit_destroy(process->jit);
  st_map_deinit(&process->file_times);
  free(process->found_sites);
  st_sites_end_segment(process);
  st_range_tree_clear(&process->modules, free);
  st_code_map_clear(&process->code);
}
