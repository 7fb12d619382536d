#include "profiler/taps.h"

#include <dirent.h>
#include <errno.h>
#include <stacktick/stack.h>
#include <stdio.h>
#include <string.h>

#include "core/macros.h"
#include "core/signals.h"

// A search costs about a microsecond for each thread, which this keeps to 1% of a core.
#define SEARCH_GAP_NS(thread_count) ST_MAX(5 * ST_MILLISECOND, (thread_count)*100 * ST_MICROSECOND)

// libc blocks every signal while a thread starts, so one that does is looked at again, though ever
// less often.
enum { LOOKS_BEFORE_NOTE = 16 };

typedef enum verdict { TAP_IT, BLOCKS_SIGNAL, IS_OURS } verdict;

// A tick that stayed pending could be taken by the thread's sigwait().
static verdict look_at(int id) {
  char path[64], line[128];
  snprintf(path, sizeof path, "/proc/self/task/%d/status", id);
  FILE *status = fopen(path, "re");
  verdict result = TAP_IT;
  while (status && result == TAP_IT && fgets(line, sizeof line, status)) {
    if (strcmp(line, "Name:\tstacktick-rings\n") == 0 ||
        strcmp(line, "Name:\tstacktick-names\n") == 0)
      result = IS_OURS;
    else if (strncmp(line, "SigBlk:", 7) == 0 &&
             strtoul(line + 7, NULL, 16) & ST_SIGNAL_BIT(SIGTRAP))
      result = BLOCKS_SIGNAL;
  }
  if (status)
    fclose(status);
  return result;
}

static bool is_alive(int id) { return ST_SYSCALL(SYS_tgkill, ST_SYSCALL(SYS_getpid), id, 0) == 0; }

static stacktick_error follow(st_taps *taps, int id) {
  uint32_t next = (uint32_t)taps->threads.count;
  uint32_t index =
      ST_RESERVE(&taps->threads, 1) ? st_map_intern(&taps->indexes, (uint32_t)id, next) : ST_ABSENT;
  if (index == ST_ABSENT)
    return STACKTICK_NO_MEMORY;
  if (index == next)
    taps->threads.items[taps->threads.count++] = (st_tapped_thread){.id = id};
  st_tapped_thread *thread = &taps->threads.items[index];
  thread->present = true;
  if (thread->tap || (++thread->looks > LOOKS_BEFORE_NOTE && thread->looks % 64))
    return STACKTICK_OK;
  verdict seen = look_at(id);
  if (seen == BLOCKS_SIGNAL && thread->looks >= LOOKS_BEFORE_NOTE)
    taps->passed_over = true;
  stacktick_error error = seen == TAP_IT ? stacktick_tap_create(taps->feed, id, &thread->tap) : 0;
  // It may have ended at any step of that.
  return error && is_alive(id) ? error : STACKTICK_OK;
}

// A listing can miss a thread when another one ends meanwhile.
static void drop_absent(st_taps *taps) {
  for (size_t i = taps->threads.count; i-- > 0;) {
    st_tapped_thread *thread = &taps->threads.items[i];
    if (thread->present || is_alive(thread->id)) {
      thread->present = false;
      continue;
    }
    stacktick_tap_destroy(thread->tap);
    st_map_remove(&taps->indexes, (uint32_t)thread->id);
    *thread = taps->threads.items[--taps->threads.count];
    if (i < taps->threads.count)
      st_map_set(&taps->indexes, (uint32_t)thread->id, (uint32_t)i);
  }
}

static stacktick_error search(st_taps *taps) {
  DIR *tasks = opendir("/proc/self/task");
  if (!tasks)
    return errno == ENOMEM ? STACKTICK_NO_MEMORY : STACKTICK_SYSTEM;
  stacktick_error first_error = STACKTICK_OK;
  for (struct dirent *task; (task = readdir(tasks));) {
    int id = (int)strtol(task->d_name, NULL, 10);
    stacktick_error error = id ? follow(taps, id) : STACKTICK_OK;
    first_error = first_error ? first_error : error;
  }
  closedir(tasks);
  drop_absent(taps);
  taps->next_search_ns = stacktick_now() + SEARCH_GAP_NS(taps->threads.count);
  return first_error;
}

stacktick_error st_taps_start(st_taps *taps, stacktick_feed *feed) {
  pthread_mutex_lock(&taps->mutex);
  taps->feed = feed;
  stacktick_error error = search(taps);
  pthread_mutex_unlock(&taps->mutex);
  return error;
}

// What fails here is tried again by the next search.
void st_taps_update(st_taps *taps) {
  pthread_mutex_lock(&taps->mutex);
  if (taps->feed && stacktick_now() >= taps->next_search_ns)
    search(taps);
  pthread_mutex_unlock(&taps->mutex);
}

void st_taps_greet(void *taps) {
  st_taps *self = taps;
  pthread_mutex_lock(&self->mutex);
  if (self->feed)
    follow(self, (int)ST_SYSCALL(SYS_gettid));
  pthread_mutex_unlock(&self->mutex);
}

void st_taps_stop(st_taps *taps) {
  pthread_mutex_lock(&taps->mutex);
  taps->feed = NULL;
  for (size_t i = 0; i < taps->threads.count; i++)
    stacktick_tap_destroy(taps->threads.items[i].tap);
  ST_FREE(&taps->threads);
  st_map_deinit(&taps->indexes);
  pthread_mutex_unlock(&taps->mutex);
}
