// What embedders tell the running profiles.
#include <stacktick/sized.h>
#include <stacktick/stacktick.h>

#include "capture/emit.h"
#include "capture/feed.h"
#include "capture/host.h"
#include "capture/state.h"

bool st_each_feed(bool (*send)(stacktick_feed *feed, const void *event), const void *event) {
  bool all_sent = true;
  for (int i = 0; i < ST_MAX_FEEDS; i++) {
    stacktick_feed *feed = st_published_acquire(&st_feeds[i]);
    if (!feed)
      continue;
    if (feed->channel.ring && !feed->channel.bell->closed)
      all_sent &= send(feed, event);
    st_published_release(&st_feeds[i]);
  }
  return all_sent;
}

static stacktick_error broadcast(bool (*send)(stacktick_feed *, const void *), const void *event) {
  return st_each_feed(send, event) ? STACKTICK_OK : STACKTICK_FULL;
}

static bool count_if_lost(stacktick_feed *feed, bool sent) {
  if (!sent)
    feed->channel.ring->lost_events++;
  return sent;
}

static bool send_added(stacktick_feed *feed, const void *event) {
  const stacktick_code *code = event;
  st_known_code_forget(&feed->known, code->start, code->length);
  return count_if_lost(feed, st_emit_code(&feed->channel, code, 0, ST_WAIT_FOR_ROOM));
}

static bool is_sound(const stacktick_code *code) {
  if (!code->length || (code->start | code->length) >> 56 ||
      (unsigned)code->language >= STACKTICK_LANGUAGE_COUNT ||
      (unsigned)code->tier >= STACKTICK_TIER_COUNT || (code->position_count && !code->positions) ||
      (code->inlined_count && !code->inlined))
    return false;
  for (size_t i = 0; i < code->position_count; i++)
    if (code->positions[i].inlined > code->inlined_count ||
        (i && code->positions[i].offset < code->positions[i - 1].offset))
      return false;
  return true;
}

stacktick_error stacktick_code_send_added(stacktick_vm *vm, const stacktick_code *code) {
  if (st_host)
    return st_host->stacktick_code_send_added(vm, code);
  stacktick_code own;
  stacktick_error error = stacktick_sized_copy(&own, sizeof own, code);
  if (error)
    return error;
  return is_sound(&own) ? broadcast(send_added, &own) : STACKTICK_INVALID;
}

static bool send_moved(stacktick_feed *feed, const void *event) {
  const st_move_record *move = event;
  st_known_code_forget(&feed->known, move->from, 1);
  st_known_code_forget(&feed->known, move->to, 1);
  return count_if_lost(feed, st_emit(&feed->channel, ST_RECORD_CODE_MOVED, move, sizeof *move, NULL,
                                     ST_WAIT_FOR_ROOM));
}

stacktick_error stacktick_code_send_moved(stacktick_vm *vm, uintptr_t from, uintptr_t to) {
  if (st_host)
    return st_host->stacktick_code_send_moved(vm, from, to);
  return (from | to) >> 56 ? STACKTICK_INVALID : broadcast(send_moved, &(st_move_record){from, to});
}

static bool send_removed(stacktick_feed *feed, const void *event) {
  const uint64_t *start = event;
  st_known_code_forget(&feed->known, *start, 1);
  return count_if_lost(feed, st_emit(&feed->channel, ST_RECORD_CODE_REMOVED, start, sizeof *start,
                                     NULL, ST_WAIT_FOR_ROOM));
}

stacktick_error stacktick_code_send_removed(stacktick_vm *vm, uintptr_t start) {
  if (st_host)
    return st_host->stacktick_code_send_removed(vm, start);
  return broadcast(send_removed, &(uint64_t){start});
}

static bool send_note(stacktick_feed *feed, const void *line) {
  return st_emit(&feed->channel, ST_RECORD_NOTE, NULL, 0, line, ST_NEVER_WAIT);
}

void stacktick_note(const char *line) {
  if (st_host)
    st_host->stacktick_note(line);
  else if (line)
    st_each_feed(send_note, line);
}

static bool send_polled(stacktick_feed *feed, const void *event) {
  const stacktick_polled_sample *polled = event;
  int track = -1 - (int)polled->track;
  if (polled->track_name)
    st_emit_thread_name(&feed->channel, track, polled->track_name, true);
  st_sample_record sample = st_sample_of(&polled->info, track, polled->time_ns, polled->weight_ns);
  return st_emit_sample(&feed->channel, &sample, polled->frames, polled->info.frame_count);
}

stacktick_error stacktick_add_polled_sample(const stacktick_polled_sample *sample) {
  if (st_host)
    return st_host->stacktick_add_polled_sample(sample);
  stacktick_polled_sample own;
  stacktick_error error = stacktick_sized_copy(&own, sizeof own, sample);
  if (error)
    return error;
  if (own.track >= INT32_MAX || (own.info.frame_count && !own.frames) ||
      (unsigned)own.info.state >= STACKTICK_STATE_COUNT ||
      (unsigned)own.info.end >= STACKTICK_END_COUNT)
    return STACKTICK_INVALID;
  return own.info.frame_count > ST_MAX_FRAMES ? STACKTICK_LIMIT : broadcast(send_polled, &own);
}
