#include "push/bodies.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "base/failure.h"
#include "base/map.h"
#include "export/category.h"
#include "export/export.h"

// The server takes 16,000 rows, and 4 MiB once unpacked. But its rate limit lets no more than 2 MiB
// through at once.
enum { MOST_ROWS = 16000, MOST_UNPACKED_BYTES = 1 << 20 };

typedef struct splitting {
  stacktick_profile whole;
  st_body_function *take;
  void *context;
  stacktick_failure *failure;
} splitting;

static bool has_too_many_rows(const stacktick_profile *part) {
  st_map rows = {0};
  for (size_t i = 0; i < part->sample_count && rows.count <= MOST_ROWS; i++) {
    const stacktick_sample *sample = &part->samples[i];
    st_map_set(&rows, st_pair(sample->stack, sample->thread << 8 | st_category_of(part, sample)),
               0);
  }
  bool too_many = rows.count > MOST_ROWS;
  st_map_deinit(&rows);
  return too_many;
}

// A gzip stream ends with it.
static size_t unpacked_size(const char *body, size_t size) {
  uint32_t trailer;
  memcpy(&trailer, body + size - sizeof trailer, sizeof trailer);
  return le32toh(trailer);
}

static stacktick_error offer(const splitting *job, const stacktick_profile *part, bool *taken) {
  char *body = NULL;
  size_t size = 0;
  FILE *stream = open_memstream(&body, &size);
  if (!stream)
    return st_fail_no_memory(job->failure);
  stacktick_error error = st_export_pprof(&(st_export){part, stream}, job->failure);
  if ((ferror(stream) | fclose(stream)) && !error)
    error = st_fail_no_memory(job->failure);
  *taken = !error && (part->sample_count == 1 || unpacked_size(body, size) <= MOST_UNPACKED_BYTES);
  if (*taken)
    job->take(job->context, part, body, size);
  free(body);
  return error;
}

// NOLINTNEXTLINE(misc-no-recursion): each call halves the samples.
static stacktick_error split(const splitting *job, size_t first, size_t end) {
  const stacktick_profile *whole = &job->whole;
  stacktick_profile range = *whole, *part;
  uint64_t from_ns = first ? whole->samples[first].time_ns : 0;
  uint64_t to_ns = end < whole->sample_count ? whole->samples[end].time_ns : whole->duration_ns;
  range.samples += first;
  range.sample_count = end - first;
  // The copy holds only the stacks and names that these samples use.
  stacktick_filter filter = {sizeof filter, .polled = true, .fold_dispatch = true};
  stacktick_error error = stacktick_profile_filter(&range, &filter, &part, job->failure);
  if (error)
    return error;
  range = *part;
  range.start_unix_ns += from_ns;
  range.duration_ns = to_ns > from_ns ? to_ns - from_ns : 0;
  bool taken = false;
  if (!has_too_many_rows(&range))
    error = offer(job, &range, &taken);
  stacktick_profile_destroy(part);
  size_t middle = first + (end - first) / 2;
  if (error || taken || (error = split(job, first, middle)))
    return error;
  return split(job, middle, end);
}

// The server makes a series of each set of labels, and allows few. Threads' names, which often hold
// a counter, would use them up. The command line stays at home too: it may hold the program's
// secrets.
stacktick_error st_push_bodies(const stacktick_profile *profile, st_body_function *take,
                               void *context, stacktick_failure *failure) {
  stacktick_profile_thread *threads = calloc(profile->process_count + 1, sizeof *threads);
  stacktick_sample *samples = calloc(profile->sample_count + 1, sizeof *samples);
  splitting job = {*profile, take, context, failure};
  job.whole.command = "";
  job.whole.threads = threads;
  job.whole.thread_count = profile->process_count;
  job.whole.samples = samples;
  size_t count = 0;
  for (uint32_t i = 0; threads && i < profile->process_count; i++)
    threads[i] = (stacktick_profile_thread){i, profile->processes[i].pid, ""};
  for (size_t i = 0; samples && i < profile->sample_count; i++) {
    const stacktick_profile_thread *thread = &profile->threads[profile->samples[i].thread];
    samples[count] = profile->samples[i];
    samples[count].thread = thread->process;
    count += profile->wall || !thread->polled;
  }
  job.whole.sample_count = count;
  stacktick_error error = !threads || !samples ? st_fail_no_memory(failure)
                          : count              ? split(&job, 0, count)
                                               : STACKTICK_OK;
  free(threads);
  free(samples);
  return error;
}
