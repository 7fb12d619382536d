#include "profiler/taps.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "core/signals.h"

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

static stacktick_error follow(st_taps *taps, stacktick_feed *feed, int id) {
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
  taps->passed_over |= seen == BLOCKS_SIGNAL && thread->looks >= LOOKS_BEFORE_NOTE;
  stacktick_error error = seen == TAP_IT ? stacktick_tap_create(feed, id, &thread->tap) : 0;
  // It may have ended at any step of that.
  return error && ST_SYSCALL(SYS_tgkill, ST_SYSCALL(SYS_getpid), id, 0) == 0 ? error : STACKTICK_OK;
}

static void drop_absent(st_taps *taps) {
  for (size_t i = taps->threads.count; i-- > 0;) {
    st_tapped_thread *thread = &taps->threads.items[i];
    if (thread->present) {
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

stacktick_error st_taps_update(st_taps *taps, stacktick_feed *feed) {
  DIR *tasks = opendir("/proc/self/task");
  if (!tasks)
    return errno == ENOMEM ? STACKTICK_NO_MEMORY : STACKTICK_SYSTEM;
  stacktick_error first_error = STACKTICK_OK;
  for (struct dirent *task; (task = readdir(tasks));) {
    int id = (int)strtol(task->d_name, NULL, 10);
    stacktick_error error = id ? follow(taps, feed, id) : STACKTICK_OK;
    first_error = first_error ? first_error : error;
  }
  closedir(tasks);
  drop_absent(taps);
  return first_error;
}

void st_taps_clear(st_taps *taps) {
  drop_absent(taps);
  ST_FREE(&taps->threads);
  st_map_deinit(&taps->indexes);
}
