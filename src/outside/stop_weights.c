#include "outside/stop_weights.h"

#include <sched.h>
#include <unistd.h>

#include "core/mix.h"

// A later round has waited for the scheduler, whose moments are not random.
#define LATEST_ROUND_NS (300 * ST_MICROSECOND)
#define LONGEST_WAIT_FOR_FAIR_NS (50 * ST_MILLISECOND)
// A round stands for no more than this beyond its plan. The rest is not covered.
#define LONGEST_DELAY_NS (16 * ST_MILLISECOND)
// What it takes a thread to stop once it is asked to, and us to hear of that.
#define STOPPING_NS (200 * ST_MICROSECOND)
// From a thread's loss of its CPU to our first instruction.
#define GIVING_WAY_NS (20 * ST_MICROSECOND)
// Each sample puts right this part of what a thread's samples are off its CPU time. All of it at
// once would make the weight depend on when the thread last lost its CPU.
enum { DEBT_PARTS = 8 };
enum { GAPS_AVERAGED = 8 };

void st_stop_round_begin(st_stop_round *round, uint64_t planned_ns, uint64_t woke_ns) {
  uint64_t now = stacktick_now(), gap_ns = now - round->last_fair_ns;
  uint64_t planned_gap_ns = planned_ns - round->began_ns;
  round->began_ns = now;
  round->woke_ns = woke_ns;
  round->fair =
      planned_ns && (woke_ns < planned_ns + LATEST_ROUND_NS || gap_ns > LONGEST_WAIT_FOR_FAIR_NS);
  // The mean adds up to the same as each gap itself would, with less noise.
  if (round->fair) {
    gap_ns = ST_MIN(gap_ns, planned_gap_ns + LONGEST_DELAY_NS);
    round->gap_ns =
        round->gap_ns ? (round->gap_ns * (GAPS_AVERAGED - 1) + gap_ns) / GAPS_AVERAGED : gap_ns;
  }
  if (!planned_ns)
    round->gap_ns = 0;
  if (round->fair || !planned_ns)
    round->last_fair_ns = now;
  st_proc_schedule(&round->own_file, gettid(), &round->own);
}

void st_stop_round_hear(st_stop_round *round) {
  st_schedule before = round->own;
  uint64_t now = stacktick_now();
  if (st_proc_schedule(&round->own_file, gettid(), &round->own) && round->own.turns != before.turns)
    round->heard_ns = now - (round->own.waited_ns - before.waited_ns);
}

static uint64_t gap_of(const st_watched_thread *thread) {
  const st_outside *outside = thread->target->outside;
  uint64_t stride = thread->sampled_by == ST_BY_STOPS ? 0 : ST_INTERVALS_PER_SYSTEM_STOP;
  return ST_MAX(outside->round.gap_ns, stride * outside->interval_ns);
}

bool st_stop_is_due(st_watched_thread *thread) {
  st_outside *outside = thread->target->outside;
  return (thread->sampled_by == ST_BY_STOPS || thread->system_by_stops) && outside->round.fair &&
         thread->schedule.turns &&
         st_random_below(&outside->random, gap_of(thread) + 1) <= outside->round.gap_ns;
}

void st_stop_note_request(st_watched_thread *thread) {
  thread->request = (st_stop_request){thread->schedule, thread->target->outside->round.woke_ns,
                                      stacktick_now(), gap_of(thread), sched_getcpu()};
}

// One thread at most has waited on our CPU from our waking until its stop woke us again.
static bool gave_way_to_us(const st_watched_thread *thread) {
  const st_stop_request *request = &thread->request;
  st_stop_round *round = &thread->target->outside->round;
  uint64_t waited_ns = thread->schedule.waited_ns - request->schedule.waited_ns;
  st_task_times times;
  if (round->displacing_ns == request->woke_ns || waited_ns < request->time_ns - request->woke_ns ||
      request->woke_ns + waited_ns > round->heard_ns + GIVING_WAY_NS ||
      !st_proc_times(thread->id, &times) || times.cpu != request->our_cpu)
    return false;
  round->displacing_ns = request->woke_ns;
  return true;
}

// Any other that was waiting for a CPU is where it last woke, or where a tick preempted it.
// `*overrun_ns` is how long it ran on after the request.
static bool was_on_cpu(const st_watched_thread *thread, uint64_t now, uint64_t *overrun_ns) {
  const st_stop_request *request = &thread->request;
  const st_schedule *before = &request->schedule, *after = &thread->schedule;
  uint64_t heard_ns = thread->target->outside->round.heard_ns;
  uint64_t elapsed_ns = now - request->time_ns;
  *overrun_ns = ST_MIN(after->cpu_ns - before->cpu_ns, elapsed_ns);
  // Its CPU time was stale at the request if it was running then.
  if (heard_ns > request->time_ns)
    *overrun_ns = ST_MIN(*overrun_ns, heard_ns - request->time_ns);
  return after->turns == before->turns || *overrun_ns > STOPPING_NS || gave_way_to_us(thread);
}

uint64_t st_stop_weigh(st_watched_thread *thread, bool in_kernel, uint64_t now) {
  bool system_only = thread->sampled_by != ST_BY_STOPS;
  uint64_t overrun_ns, gap_ns = thread->request.gap_ns;
  st_task_times times;
  if ((system_only && (!in_kernel || !st_proc_times(thread->id, &times))) ||
      !st_proc_schedule(&thread->schedule_file, thread->id, &thread->schedule) ||
      !was_on_cpu(thread, now, &overrun_ns))
    return 0;
  // A call that ran on has had the looks that fell in it.
  int64_t weight_ns =
      (int64_t)(gap_ns + (in_kernel ? ST_MAX(overrun_ns, gap_ns / 2) - gap_ns / 2 : 0));
  uint64_t spent_ns = system_only ? times.system_ns : thread->schedule.cpu_ns;
  // A first sample is of a thread that may be one of many, each too short for its own.
  int64_t debt_ns =
      thread->has_stop_sample ? (int64_t)(spent_ns - thread->stopped_for_ns) - weight_ns : 0;
  weight_ns = ST_MAX(weight_ns + ST_MIN(debt_ns / DEBT_PARTS, (int64_t)gap_ns), 0);
  thread->stopped_for_ns =
      thread->has_stop_sample ? thread->stopped_for_ns + (uint64_t)weight_ns : spent_ns;
  thread->has_stop_sample = true;
  return (uint64_t)weight_ns;
}
