#include "outside/waits.h"

#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>

#include "capture/emit.h"
#include "outside/machine.h"
#include "outside/remainder.h"
#include "outside/roster.h"
#include "outside/sample.h"
#include "unwind/stepper.h"

// Stands for the frame pointer, which /proc does not show.
#define UNKNOWN_FP ((uintptr_t)1)
enum { MOST_FRAMES_WITHOUT_FP = 1024 };

static uintptr_t fp_from_prologue(st_stepper *stepper, const st_position *position) {
  uintptr_t address = position->registers.pc - !position->interrupted, offset, caller;
  const st_unwind_module *module = st_stepper_module(stepper, address);
  st_function_entry function;
  if (!module || !st_tables_find(&module->tables, address, &function) ||
      !st_frame_pointer_offset(stepper->reader, function.start, address, &offset))
    return 0;
  uintptr_t fp = position->registers.sp + offset;
  bool confirmed = st_read_word(stepper->reader, fp + sizeof fp, &caller) &&
                   st_code_follows_call(stepper->reader, st_strip_signature(caller));
  return confirmed ? fp : 0;
}

// If no inner frame has saved fp, it still holds what the first function that needs it put there.
static uintptr_t recover_fp(st_target *target, stacktick_registers registers) {
  st_position position = {registers, true};
  stacktick_registers *frame = &position.registers;
  st_stepper stepper;
  st_stepper_init(&stepper, &target->space, st_memory_begin(target, frame->sp, NULL, 0), &position);
  for (int depth = 0; depth < MOST_FRAMES_WITHOUT_FP && frame->fp == UNKNOWN_FP; depth++) {
    st_rule rule = st_stepper_rule(&stepper, frame->pc, position.interrupted);
    if (st_rule_kind(rule) == ST_RULE_FROM_FP)
      return fp_from_prologue(&stepper, &position);
    if (st_rule_kind(rule) != ST_RULE_FROM_SP || !st_rule_apply(rule, stepper.reader, frame))
      break;
    position.interrupted = false;
  }
  return 0;
}

bool st_wait_capture(st_watched_thread *thread, const st_activity *activity, uint64_t now) {
  st_wait *wait = &thread->wait;
  wait->valid = false;
  if (!st_sample_prepare(thread, now))
    return false;
  stacktick_registers registers = {activity->pc, activity->sp, UNKNOWN_FP};
  st_remainder_see_through(thread->target, &registers.pc, &registers.sp);
  uintptr_t fp = recover_fp(thread->target, registers);
  registers.fp = fp ? fp : UNKNOWN_FP;
  st_schedule after;
  wait->frames.count = 0;
  if (!st_sample_walk(thread, &registers, NULL, 0, &wait->info) ||
      !st_proc_schedule(&thread->schedule_file, thread->id, &after) ||
      after.turns != thread->schedule.turns ||
      !ST_RESERVE(&wait->frames, wait->info.frame_count + 1))
    return false;
  thread->schedule = after;
  memcpy(wait->frames.items, thread->target->outside->frames,
         wait->info.frame_count * sizeof *wait->frames.items);
  wait->activity = *activity;
  return wait->valid = true;
}

static int thread_known_inside_as(st_watched_thread *waiter, int inner_id) {
  const st_outside *outside = waiter->target->outside;
  if (st_thread_inner_id(waiter) == waiter->id) {
    const st_watched_thread *thread = st_roster_thread(outside, inner_id);
    return thread && thread->target == waiter->target ? inner_id : 0;
  }
  for (size_t i = 0; i < outside->threads.count; i++) {
    st_watched_thread *thread = outside->threads.items[i];
    if (thread->target == waiter->target && st_thread_inner_id(thread) == inner_id)
      return thread->id;
  }
  return 0;
}

// glibc's mutex starts with the word that is waited on, and names its owner. Other things are
// waited on too, so every field has to fit.
static int lock_holder(st_watched_thread *thread) {
  enum { CONTENDED = 2, MOST_KIND = 1023 };
  const st_activity *call = &thread->wait.activity;
  int operation = (int)call->arguments[1] & FUTEX_CMD_MASK;
  uint32_t expected = (uint32_t)call->arguments[2];
  bool plain = operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET;
  struct {
    uint32_t word, count, owner, users, kind;
  } mutex;
  if (call->system_call != SYS_futex ||
      (plain ? expected != CONTENDED && !(expected & FUTEX_WAITERS) : operation != FUTEX_LOCK_PI) ||
      !st_memory_read_now(thread->id, call->arguments[0], &mutex, sizeof mutex) || !mutex.users ||
      mutex.kind > MOST_KIND ||
      (mutex.word > CONTENDED && (mutex.word & FUTEX_TID_MASK) != mutex.owner))
    return 0;
  return thread_known_inside_as(thread, (int)mutex.owner);
}

void st_wait_write(st_watched_thread *thread, uint64_t time_ns, uint64_t weight_ns, bool woken) {
  const st_wait *wait = &thread->wait;
  if (!st_target_bind(thread->target) || !wait->valid)
    return;
  st_thread_send_name(thread, time_ns);
  st_sample_record sample = st_sample_of(&wait->info, thread->id, time_ns, weight_ns);
  sample.flags |= ST_SAMPLE_OFF_CPU;
  if (!woken) {
    sample.flags |= ST_SAMPLE_WAITING;
    sample.system_call = (uint16_t)(wait->activity.system_call + 1);
    sample.lock_holder = lock_holder(thread);
  }
  st_emit_sample(&thread->target->channel, &sample, wait->frames.items, wait->info.frame_count);
}
