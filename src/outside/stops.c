#include "outside/stops.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/futex.h"
#include "outside/events.h"
#include "outside/extra_stops.h"
#include "outside/machine.h"
#include "outside/relaunch.h"
#include "outside/remainder.h"
#include "outside/roster.h"
#include "outside/sample.h"
#include "outside/stop_weights.h"

// The kernel's own result for a call that it restarts, or fails with EINTR if a handler runs.
enum { RESTART_UNLESS_HANDLED = 514 };
#define WAKE_SIGNAL SIGURG
#define LAST_STOPS_NS (200 * ST_MILLISECOND)
// A child that asks to be traced does so well within this much CPU time.
#define SETTLED_CHILD_NS (2 * ST_MILLISECOND)
// More CPU time than any execve() takes.
#define RELAUNCH_NS (500 * ST_MILLISECOND)

int st_stops_probe_reading(int thread) {
  char text[8];
  return st_proc_read(thread, "syscall", text, sizeof text) < 0 ? errno : 0;
}

int st_stops_probe(int thread) {
  st_task_status status;
  if (!st_proc_status(thread, &status))
    return ESRCH;
  if (!st_stops_are_harmless || status.tracer)
    return EPERM;
  char header[EI_NIDENT];
  if (st_proc_read(thread, "exe", header, sizeof header) > EI_CLASS &&
      header[EI_CLASS] != ELFCLASS64)
    return ENOEXEC;
  // Unless a filter steps in, this fails because the thread is not ours yet.
  if (ptrace(PTRACE_INTERRUPT, thread, 0, 0) && errno != ESRCH)
    return errno;
  return st_stops_probe_reading(thread);
}

// A child that we are tracing cannot be traced by its parent.
static bool is_safe_to_stop(st_watched_thread *thread) {
  st_task_times times;
  if (!thread->safe_to_stop)
    thread->safe_to_stop = thread->id != thread->target->view.pid ||
                           thread->schedule.cpu_ns >= SETTLED_CHILD_NS ||
                           (st_proc_times(thread->id, &times) && !times.only_forked);
  return thread->safe_to_stop && thread->schedule.cpu_ns >= thread->spared_until_ns;
}

int st_stops_request(st_watched_thread *thread) {
  // A thread that is mostly kept waiting for a CPU would otherwise be stopped at each of its turns.
  if (thread->seized || thread->next_stop_cpu_ns > thread->schedule.cpu_ns + ST_STALE_CPU_NS)
    return 0;
  if (!is_safe_to_stop(thread)) {
    thread->has_stop_sample = false;
    return 0;
  }
  if (ptrace(PTRACE_SEIZE, thread->id, 0, PTRACE_O_TRACEEXIT))
    return errno;
  ptrace(PTRACE_INTERRUPT, thread->id, 0, 0);
  thread->seized = true;
  st_stop_note_request(thread);
  thread->next_stop_cpu_ns = ST_MAX(thread->next_stop_cpu_ns, thread->schedule.cpu_ns) +
                             thread->target->outside->interval_ns / 4;
  thread->target->outside->seized_count++;
  return 0;
}

static bool transfer_registers(int request, int thread, struct user_regs_struct *registers) {
  struct iovec room = {registers, sizeof *registers};
  return ptrace(request, thread, NT_PRSTATUS, &room) == 0 && room.iov_len == sizeof *registers;
}

// A few calls, such as epoll_wait, fail with EINTR after any stop, and some return a short count.
static void mend_call(int id, st_watched_thread *thread, struct user_regs_struct registers) {
  long result, call = st_stopped_call(&registers, &result);
  // By then close() has given up its descriptor, which may be another's already.
  if (call < 0 || call == SYS_close ||
      (result != -EINTR && !(thread && st_remainder_arrange(thread, &registers))))
    return;
  st_set_call_result(&registers, -RESTART_UNLESS_HANDLED);
  transfer_registers(PTRACE_SETREGSET, id, &registers);
}

static void mend_exec(int id, st_watched_thread *thread, struct user_regs_struct registers) {
  if (!st_relaunch_if_deprived(id, &registers))
    return;
  transfer_registers(PTRACE_SETREGSET, id, &registers);
  if (thread)
    thread->spared_until_ns = thread->schedule.cpu_ns + RELAUNCH_NS;
}

static bool has_executed(const struct user_regs_struct *registers) {
  long result, call = st_stopped_call(registers, &result);
  return (call == SYS_execve || call == SYS_execveat) && result == 0;
}

static void take_sample(st_watched_thread *thread, const struct user_regs_struct *stopped) {
  long result;
  bool in_kernel = st_stopped_call(stopped, &result) >= 0 || st_stopped_in_fault(stopped);
  uint64_t now = stacktick_now(), weight_ns = st_stop_weigh(thread, in_kernel, now);
  if (!weight_ns || !st_sample_prepare(thread, now))
    return;
  stacktick_registers registers = st_registers_of_stop(stopped);
  st_remainder_see_through(thread->target, &registers.pc, &registers.sp);
  stacktick_sample_info info;
  if (!st_sample_walk(thread, &registers, NULL, 0, &info))
    return;
  st_sample_write(thread, &info, now, weight_ns, in_kernel);
  const st_events *events = thread->target->outside->events;
  if (events)
    st_extra_stops_note_walk(thread, info.end, thread->stack_bytes > events->stack_size, now);
}

// Any stop will do for a sample. One for a signal on its way passes that on.
static bool release(st_watched_thread *thread, const siginfo_t *stop) {
  int id = stop->si_pid, event = stop->si_status >> 8, signal = stop->si_status & 0x7f;
  struct user_regs_struct registers;
  bool job_control = event == PTRACE_EVENT_STOP && signal != SIGTRAP;
  if (!job_control && transfer_registers(PTRACE_GETREGSET, id, &registers)) {
    if (has_executed(&registers)) {
      mend_exec(id, thread, registers);
    } else {
      mend_call(id, thread, registers);
      if (thread)
        take_sample(thread, &registers);
    }
  }
  return ptrace(PTRACE_DETACH, id, 0, (long)(event ? 0 : signal)) == 0;
}

// Its parent hears of its end only after we have. The command's is for the main thread to collect.
static void collect(const st_outside *outside, int id) {
  siginfo_t end;
  if (id != outside->root || outside->attached)
    waitid(P_PID, (id_t)id, &end, WEXITED | __WALL | __WNOTHREAD | WNOHANG);
}

static void wake(int signal) { (void)signal; }

// Only a signal ends a wait for a tracee. It repeats, in case it comes just before the wait.
static void set_alarm(st_outside *outside, uint64_t deadline_ns) {
  if (!outside->has_stop_timer) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, WAKE_SIGNAL);
    sigaction(WAKE_SIGNAL, &(struct sigaction){.sa_handler = wake}, NULL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    struct sigevent notice = {
        .sigev_signo = WAKE_SIGNAL, .sigev_notify = SIGEV_THREAD_ID, ._sigev_un._tid = gettid()};
    outside->has_stop_timer = timer_create(CLOCK_MONOTONIC, &notice, &outside->stop_timer) == 0;
  }
  if (outside->has_stop_timer)
    timer_settime(outside->stop_timer, TIMER_ABSTIME,
                  &(struct itimerspec){st_timespec(ST_MILLISECOND), st_timespec(deadline_ns)},
                  NULL);
}

static void forget_seizure(st_watched_thread *thread) {
  if (!thread)
    return;
  thread->target->outside->seized_count -= thread->seized;
  thread->seized = false;
}

// The count includes threads that have left the roster, whose ends must still be collected.
static void forget_all_seizures(st_outside *outside) {
  for (size_t i = 0; i < outside->threads.count; i++)
    outside->threads.items[i]->seized = false;
  outside->seized_count = 0;
}

void st_stops_serve(st_outside *outside, uint64_t deadline_ns) {
  if (!outside->seized_count)
    return;
  set_alarm(outside, deadline_ns);
  // A stop that is left uncollected keeps its signal, should we be killed before passing it on.
  const int options = WEXITED | WSTOPPED | WNOWAIT | __WALL | __WNOTHREAD;
  for (bool late = false; outside->seized_count;) {
    siginfo_t change = {0};
    if (waitid(P_ALL, 0, &change, options | (late || !outside->has_stop_timer ? WNOHANG : 0)) &&
        errno == ECHILD)
      forget_all_seizures(outside);
    st_stop_round_hear(&outside->round);
    st_watched_thread *thread = st_roster_thread(outside, change.si_pid);
    bool released = change.si_code == CLD_TRAPPED && release(thread, &change);
    if (change.si_pid && change.si_code != CLD_TRAPPED)
      collect(outside, change.si_pid);
    if (released || change.si_code != CLD_TRAPPED)
      forget_seizure(thread);
    if (late && !released)
      break;
    late = stacktick_now() >= deadline_ns;
  }
  set_alarm(outside, 0);
}

void st_stops_finish(st_outside *outside) {
  st_stops_serve(outside, stacktick_now() + LAST_STOPS_NS);
  if (outside->has_stop_timer)
    timer_delete(outside->stop_timer);
}
