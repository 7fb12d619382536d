#include "record/samples.h"

#include <string.h>

#include "core/macros.h"
#include "record/layout.h"
#include "record/sites.h"

_Static_assert((int)ST_SAMPLE_IN_KERNEL == STACKTICK_SAMPLE_IN_KERNEL &&
                   (int)ST_SAMPLE_WAITING == STACKTICK_SAMPLE_WAITING &&
                   (int)ST_SAMPLE_MANAGED_SKIPPED == STACKTICK_SAMPLE_MANAGED_SKIPPED,
               "a record's flags are a sample's");

static st_recorded_thread *find_thread(const st_process *process, int id) {
  uint32_t at = st_map_get(&process->thread_indexes, (uint32_t)id);
  return at == ST_ABSENT ? NULL : &process->threads.items[at];
}

static st_recorded_thread *thread_for(st_process *process, int id) {
  st_recorded_thread *thread = find_thread(process, id);
  if (thread)
    return thread;
  uint32_t at = (uint32_t)process->threads.count;
  if (!st_recording_got(process->recording,
                        ST_RESERVE(&process->threads, 1) &&
                            st_map_set(&process->thread_indexes, (uint32_t)id, at)))
    return NULL;
  thread = &process->threads.items[process->threads.count++];
  *thread = (st_recorded_thread){.id = id, .index = STACKTICK_NO_INDEX};
  return thread;
}

static void set_has_agent(const st_process *process, st_recorded_thread *thread, bool has_agent) {
  const st_recording *recording = process->recording;
  if (thread->has_agent != has_agent && recording->on_agent_thread)
    recording->on_agent_thread(recording->context, thread->id, has_agent);
  thread->has_agent = has_agent;
}

// Running time that no later sample will stand for goes where the thread last ran.
static void place_remaining_time(const st_process *process, st_recorded_thread *thread) {
  const st_recording *recording = process->recording;
  stacktick_sample *last = &thread->last_on_cpu;
  if (thread->index == STACKTICK_NO_INDEX || !last->weight_ns ||
      thread->elapsed.unplaced_ns <= st_elapsed_slack(recording->wall_interval_ns))
    return;
  last->weight_ns = (uint64_t)thread->elapsed.unplaced_ns;
  st_writer_sample(recording->segment.writer, last);
}

static void free_thread(const st_process *process, st_recorded_thread *thread) {
  set_has_agent(process, thread, false);
  place_remaining_time(process, thread);
  st_kernel_chains_deinit(&process->recording->kernel_lender, &thread->kernel_chains);
  free(thread->name);
  ST_FREE(&thread->frames);
  ST_FREE(&thread->stacks);
}

void st_samples_start_thread(st_process *process, int id) {
  st_recorded_thread *thread = thread_for(process, id);
  if (thread)
    set_has_agent(process, thread, true);
}

void st_samples_end_thread(st_process *process, int id) {
  st_recorded_thread *thread = find_thread(process, id);
  if (!thread)
    return;
  free_thread(process, thread);
  *thread = process->threads.items[--process->threads.count];
  st_recording_got(process->recording, st_map_set(&process->thread_indexes, (uint32_t)thread->id,
                                                  (uint32_t)(thread - process->threads.items)));
  st_map_remove(&process->thread_indexes, (uint32_t)id);
}

static void write_thread(st_process *process, st_recorded_thread *thread) {
  st_segment *segment = &process->recording->segment;
  if (process->index == STACKTICK_NO_INDEX) {
    process->index = segment->process_count++;
    stacktick_process described = {process->pid, st_process_name(process),
                                   process->command ? process->command : ""};
    st_writer_process(segment->writer, process->index, &described, process->start_ns);
  }
  if (thread->index == STACKTICK_NO_INDEX) {
    thread->index = segment->thread_count++;
    thread->last_on_cpu.weight_ns = 0;
  }
  stacktick_profile_thread described = {process->index, thread->id,
                                        thread->name ? thread->name : "", thread->id < 0};
  st_writer_thread(segment->writer, thread->index, &described);
}

void st_samples_name_thread(st_process *process, int id, const char *name, bool chosen) {
  st_recorded_thread *thread = thread_for(process, id);
  if (!thread || (thread->name_chosen && !chosen))
    return;
  thread->name_chosen = chosen;
  if (thread->name && strcmp(thread->name, name) == 0)
    return;
  free(thread->name);
  st_recording_got(process->recording, (thread->name = strdup(name)));
  if (thread->index != STACKTICK_NO_INDEX)
    write_thread(process, thread);
}

// The agent's wrappers are no part of the program, so their frames are left out.
static uint32_t call(st_process *process, uint32_t caller, stacktick_frame frame,
                     uint64_t time_ns) {
  if (st_sites_in_agent(process, frame))
    return caller;
  return st_writer_stack(process->recording->segment.writer, caller,
                         st_sites_find(process, frame, time_ns));
}

// Only the frames that differ from the last sample's are looked up, unless code has changed.
static uint32_t chained_stack(st_process *process, st_recorded_thread *thread,
                              const st_sample_record *sample, const stacktick_frame *frames,
                              size_t count) {
  size_t depth = sample->shared_frames + count;
  thread->frames.count = sample->shared_frames;
  thread->stacks.count = thread->stacks_version == process->version
                             ? ST_MIN(thread->stacks.count, sample->shared_frames)
                             : 0;
  thread->stacks_version = process->version;
  if (!st_recording_got(process->recording,
                        ST_RESERVE(&thread->frames, count) && ST_RESERVE(&thread->stacks, depth)))
    return STACKTICK_NO_INDEX;
  while (count)
    thread->frames.items[thread->frames.count++] = frames[--count];
  uint32_t *stacks = thread->stacks.items;
  for (size_t at = thread->stacks.count; at < depth; at++)
    stacks[at] = call(process, at ? stacks[at - 1] : STACKTICK_NO_INDEX, thread->frames.items[at],
                      sample->time_ns);
  thread->stacks.count = depth;
  return depth ? stacks[depth - 1] : STACKTICK_NO_INDEX;
}

static uint32_t with_kernel_frames(st_process *process, st_recorded_thread *thread,
                                   const st_sample_record *sample, uint32_t stack) {
  const stacktick_frame *frames;
  size_t count = st_kernel_chains_borrow(&process->recording->kernel_lender, &thread->kernel_chains,
                                         sample, &frames);
  while (count)
    stack = call(process, stack, frames[--count], sample->time_ns);
  return stack;
}

bool st_samples_add(st_process *process, const st_sample_record *sample,
                    const stacktick_frame *frames, size_t count) {
  st_recorded_thread *thread = thread_for(process, sample->thread);
  if (!thread || sample->shared_frames > (sample->chained ? thread->frames.count : 0) ||
      sample->shared_frames + count > ST_MAX_FRAMES || sample->weight_ns > ST_HEAVIEST_SAMPLE_NS ||
      sample->state >= STACKTICK_STATE_COUNT || sample->end >= STACKTICK_END_COUNT)
    return false;
  process->sampled = true;
  if (sample->flags & ST_SAMPLE_FROM_OUTSIDE &&
      (thread->has_agent || (process->replaced && sample->time_ns > process->replaced_ns)))
    return true;
  uint64_t wall_interval_ns = process->recording->wall_interval_ns, weight_ns = sample->weight_ns;
  if (wall_interval_ns &&
      !(weight_ns = st_elapsed_weigh(&thread->elapsed, sample, wall_interval_ns)) &&
      !sample->chained)
    return true;
  st_layout_note_lost_events(process, sample->lost_events);

  uint32_t stack = STACKTICK_NO_INDEX;
  if (sample->chained)
    stack = chained_stack(process, thread, sample, frames, count);
  for (size_t at = sample->chained ? 0 : count; at > 0; at--)
    stack = call(process, stack, frames[at - 1], sample->time_ns);
  size_t depth = sample->shared_frames + count;
  stacktick_frame innermost = count ? frames[0] : depth ? thread->frames.items[depth - 1] : 0;
  if (st_sites_in_agent(process, innermost))
    stack = st_writer_stack(process->recording->segment.writer, stack, st_sites_agent(process));
  else if (stack == STACKTICK_NO_INDEX)
    stack = call(process, stack, 0, sample->time_ns);
  else if (sample->chained)
    stack = with_kernel_frames(process, thread, sample, stack);

  if (thread->index == STACKTICK_NO_INDEX)
    write_thread(process, thread);
  st_segment *segment = &process->recording->segment;
  segment->sample_count++;
  uint64_t time_ns = ST_MIN(sample->time_ns, stacktick_now());
  stacktick_sample written = {.time_ns = time_ns - ST_MIN(time_ns, segment->start_ns),
                              .weight_ns = weight_ns,
                              .stack = stack,
                              .thread = thread->index,
                              .vm = sample->vm,
                              .lock_holder = sample->lock_holder,
                              .system_call = sample->system_call,
                              .state = sample->state,
                              .end = sample->end,
                              .flags = sample->flags & ST_SAMPLE_ALL_FLAGS};
  st_writer_sample(segment->writer, &written);
  if (wall_interval_ns && !(sample->flags & ST_SAMPLE_OFF_CPU))
    thread->last_on_cpu = written;
  return true;
}

bool st_samples_add_running(st_process *process, const st_running_record *running) {
  st_recorded_thread *thread = thread_for(process, running->thread);
  if (!thread || running->weight_ns > ST_HEAVIEST_SAMPLE_NS)
    return false;
  if (!process->replaced)
    st_elapsed_poll(&thread->elapsed, running->weight_ns, process->recording->wall_interval_ns);
  return true;
}

void st_samples_deinit(st_process *process) {
  for (size_t i = 0; i < process->threads.count; i++)
    free_thread(process, &process->threads.items[i]);
  ST_FREE(&process->threads);
  st_map_deinit(&process->thread_indexes);
}
