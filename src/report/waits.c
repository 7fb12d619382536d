// Where threads wait, and what the holders of contended mutexes do meanwhile.
#include <string.h>

#include "base/pool.h"
#include "core/macros.h"
#include "profile/dispatch.h"
#include "profile/names.h"
#include "report/report.h"

enum { USUAL_ROWS = 8, MOST_GAP_INTERVALS = 5, HOLDER_FRAMES = 3 };

// A row's key. What a table does not tell apart is 0, and what is unknown is STACKTICK_NO_INDEX.
typedef struct wait_key {
  uint32_t function, system_call;
  // Of `whole`. Threads with one name count as the first of them, so that a pool is one row.
  uint32_t holder_thread, holder_waits;
  uint32_t holder_frames, holder_functions[HOLDER_FRAMES];
} wait_key;

typedef struct wait_table {
  st_pool keys;
  ST_VECTOR(st_ranked) rows;
} wait_table;

// Follows each thread of the unfiltered profile through time.
typedef struct holders {
  const stacktick_profile *profile;
  st_pool ids;         // of threads
  uint32_t *current;   // for each id, a sample, plus 1
  uint32_t *next;      // for each sample, the next with its id, plus 1
  uint32_t *own_frame; // by stack
  st_map threads_by_name;
} holders;

static bool is_system_code(const stacktick_function *function) {
  static const char *const modules[] = {"libc.so", "libc-",    "libpthread", "libstdc++",
                                        "libc++",  "ld-musl-", "linux-vdso", "[vdso"};
  static const char *const names[] = {"std::", "__gthread_", "core::"};
  bool found = function->language == STACKTICK_LANGUAGE_KERNEL;
  for (size_t i = 0; i < ST_COUNT(modules); i++)
    found |= strncmp(basename(function->module), modules[i], strlen(modules[i])) == 0;
  for (size_t i = 0; i < ST_COUNT(names); i++)
    found |= strncmp(function->name, names[i], strlen(names[i])) == 0;
  return found;
}

static const stacktick_function *function_at(const stacktick_profile *profile, uint32_t stack) {
  return &profile->functions[st_function_at(profile, stack)];
}

// For each stack, the innermost frame that is the program's own: a managed one if there is any.
static uint32_t *find_own_frames(const stacktick_profile *profile) {
  uint32_t *own = st_table(profile->stack_count, sizeof *own);
  for (uint32_t i = 0; own && i < profile->stack_count; i++) {
    uint32_t caller = profile->stacks[i].caller;
    const stacktick_function *function = function_at(profile, i);
    const stacktick_function *outer =
        caller == STACKTICK_NO_INDEX ? NULL : function_at(profile, own[caller]);
    bool passes = outer && !st_is_managed(function) &&
                  (st_is_managed(outer) || (is_system_code(function) && !is_system_code(outer)));
    own[i] = passes ? own[caller] : i;
  }
  return own;
}

// Filtering renumbers threads, so they are known by host, process and id. ST_ABSENT if memory runs
// out.
static uint32_t id_of(holders *all, const stacktick_profile *profile, uint32_t thread, int id) {
  const stacktick_process *process = &profile->processes[profile->threads[thread].process];
  char key[128];
  int size = snprintf(key, sizeof key, "%d %d %.64s", id, process->pid, process->host);
  return st_pool_intern(&all->ids, key, (size_t)size);
}

static bool follow_threads(holders *all) {
  const stacktick_profile *profile = all->profile;
  all->own_frame = find_own_frames(profile);
  all->current = calloc(2 * profile->thread_count, sizeof *all->current);
  all->next = st_table(profile->sample_count, sizeof *all->next);
  if (!all->own_frame || !all->current || !all->next)
    return false;
  uint32_t *ids = all->current + profile->thread_count;
  for (uint32_t i = 0; i < profile->thread_count; i++)
    if ((ids[i] = id_of(all, profile, i, profile->threads[i].id)) == ST_ABSENT ||
        st_map_intern(&all->threads_by_name, (uintptr_t)profile->threads[i].name, i) == ST_ABSENT)
      return false;
  for (uint32_t i = (uint32_t)profile->sample_count; i--;) {
    uint32_t *current = &all->current[ids[profile->samples[i].thread]];
    all->next[i] = *current;
    *current = i + 1;
  }
  return true;
}

static uint64_t gap(const stacktick_sample *sample, uint64_t time_ns) {
  return ST_MAX(sample->time_ns, time_ns) - ST_MIN(sample->time_ns, time_ns);
}

static void list_own_callers(const holders *all, uint32_t stack, wait_key *key) {
  while (stack != STACKTICK_NO_INDEX && key->holder_frames < HOLDER_FRAMES) {
    stack = all->own_frame[stack];
    if (key->holder_frames && is_system_code(function_at(all->profile, stack)))
      return;
    key->holder_functions[key->holder_frames++] = st_function_at(all->profile, stack);
    stack = all->profile->stacks[stack].caller;
  }
}

// Finds the holder's sample that is nearest to `time_ns`, which never falls from call to call.
static void describe_holder(holders *all, uint32_t id, uint64_t time_ns, wait_key *key) {
  const stacktick_sample *samples = all->profile->samples;
  key->holder_thread = STACKTICK_NO_INDEX;
  if (id >= all->profile->thread_count || !all->current[id])
    return;
  uint32_t at = all->current[id] - 1;
  while (all->next[at] && gap(&samples[all->next[at] - 1], time_ns) <= gap(&samples[at], time_ns))
    at = all->next[at] - 1;
  all->current[id] = at + 1;
  key->holder_thread =
      st_map_get(&all->threads_by_name, (uintptr_t)all->profile->threads[samples[at].thread].name);
  if (gap(&samples[at], time_ns) <=
      samples[at].weight_ns + MOST_GAP_INTERVALS * all->profile->interval_ns) {
    list_own_callers(all, samples[at].stack, key);
    key->holder_waits = (samples[at].flags & STACKTICK_SAMPLE_WAITING) != 0;
    key->system_call = samples[at].system_call;
  }
}

static bool add_wait(wait_table *table, const wait_key *key, uint64_t ns) {
  uint32_t index = st_pool_intern(&table->keys, key, sizeof *key);
  if (index == table->rows.count)
    return ST_PUSH(&table->rows, (st_ranked){ns, index});
  if (index < table->rows.count)
    table->rows.items[index].ns += ns;
  return index != ST_ABSENT;
}

static bool gather(const st_report *report, const uint32_t *own_frame, holders *all,
                   wait_table *calls, wait_table *locks) {
  const stacktick_profile *profile = report->profile;
  for (size_t i = 0; i < profile->sample_count; i++) {
    const stacktick_sample *sample = &profile->samples[i];
    if (!(sample->flags & STACKTICK_SAMPLE_WAITING))
      continue;
    wait_key key = {st_function_at(profile, own_frame[sample->stack]), sample->system_call};
    if (!add_wait(calls, &key, sample->weight_ns))
      return false;
    if (!sample->lock_holder)
      continue;
    if (!all->next && !follow_threads(all))
      return false;
    uint32_t id = id_of(all, profile, sample->thread, sample->lock_holder);
    key.system_call = 0;
    describe_holder(all, id, sample->time_ns, &key);
    if (id == ST_ABSENT || !add_wait(locks, &key, sample->weight_ns))
      return false;
  }
  return true;
}

static st_number call_text(const stacktick_profile *profile, unsigned system_call) {
  const char *name = st_system_call_name(profile, system_call);
  st_number text = {"no system call"};
  if (name)
    (void)snprintf(text.text, sizeof text.text, "%s", name);
  else if (system_call)
    (void)snprintf(text.text, sizeof text.text, "system call %u", system_call - 1);
  return text;
}

static void print_call(const st_report *report, const wait_key *key) {
  st_printf(report->printer, ST_PLAIN, "%-16s ", call_text(report->profile, key->system_call).text);
  st_report_function(report, key->function, 0);
}

static void print_lock(const st_report *report, const wait_key *key) {
  st_printer *printer = report->printer;
  const stacktick_profile *whole = report->whole;
  st_report_function(report, key->function, 0);
  st_print_newline(printer);
  st_report_blank_time(report);
  st_print(printer, ST_DIM, "  held by ");
  if (key->holder_thread == STACKTICK_NO_INDEX) {
    st_print(printer, ST_DIM, "a thread with no samples");
    return;
  }
  st_printf(printer, ST_PLAIN, "'%s'", whole->threads[key->holder_thread].name);
  if (!key->holder_frames)
    return;
  if (key->holder_waits)
    st_printf(printer, ST_DIM, ", waiting (%s) in ", call_text(whole, key->system_call).text);
  else
    st_print(printer, ST_DIM, ", running ");
  for (size_t i = 0; i < key->holder_frames; i++) {
    st_print(printer, ST_DIM, !i ? "" : printer->unicode ? " ← " : " <- ");
    st_print_function(printer, &whole->functions[key->holder_functions[i]], ST_LABEL_NONE, 0);
  }
}

static void print_table(const st_report *report, wait_table *table, const char *title,
                        void (*print_key)(const st_report *, const wait_key *)) {
  size_t limit = st_report_rows(report, USUAL_ROWS);
  if (!table->rows.count)
    return;
  st_rank(table->rows.items, table->rows.count);
  st_report_heading(report, "Wait", NULL, title);
  st_print_newline(report->printer);
  for (size_t i = 0; i < ST_MIN(table->rows.count, limit); i++) {
    st_report_time(report, table->rows.items[i].ns, true);
    print_key(report, (const void *)table->keys.list.items[table->rows.items[i].index].bytes);
    st_print_newline(report->printer);
  }
  st_report_rest(report, table->rows.items, table->rows.count, limit, 1);
}

bool st_report_waits(const st_report *report) {
  if (!report->tally.all.waiting_ns)
    return true;
  wait_table calls = {0}, locks = {0};
  holders all = {report->whole};
  uint32_t *own_frame = find_own_frames(report->profile);
  bool sound = own_frame && gather(report, own_frame, &all, &calls, &locks);
  if (sound) {
    print_table(report, &calls, "System call      Called from", print_call);
    print_table(report, &locks, "For a mutex, in", print_lock);
  }
  free(own_frame);
  free(all.own_frame);
  free(all.current);
  free(all.next);
  st_pool_deinit(&all.ids);
  st_map_deinit(&all.threads_by_name);
  st_pool_deinit(&calls.keys);
  st_pool_deinit(&locks.keys);
  ST_FREE(&calls.rows);
  ST_FREE(&locks.rows);
  return sound;
}
