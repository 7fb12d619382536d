#include "capture/sample.h"

#include "capture/host.h"
#include "capture/state.h"
#include "unwind/self.h"

// Generated code may be moving, so its addresses mean nothing just now.
static stacktick_visit skip_generated_code(void *context, stacktick_walk *walk) {
  (void)context;
  return walk->in_module ? STACKTICK_VISIT_KEEP : STACKTICK_VISIT_REPLACE;
}

static void bind_entered_vm(const st_vm *vm, void *data, st_walk_request *request,
                            stacktick_sample_info *info) {
  static const stacktick_walker native_only = {.visit = skip_generated_code};
  info->vm = vm->id;
  info->managed_skipped =
      info->state == STACKTICK_STATE_COLLECTING && !vm->options.walk_while_collecting;
  const stacktick_walker *walker = info->managed_skipped ? &native_only : &vm->options.walker;
  if (walker->visit)
    request->walkers[request->walker_count++] = (st_walker_binding){walker, data, vm->id};
}

// The registers may be junk, so only a stack pointer of our own says what part of a stack is live.
static void init_reader(st_self_reader *reader, const st_thread *thread) {
  uintptr_t sp = (uintptr_t)__builtin_frame_address(0);
  if (thread && thread->interrupted_sp)
    sp = thread->interrupted_sp;
  bool known = thread && sp >= thread->stack_low && sp < thread->stack_high;
  st_self_reader_init(reader, known ? sp : 0, known ? thread->stack_high : 0);
}

void st_sample_this_thread(st_walk_request *request, stacktick_frame *frames, size_t limit,
                           stacktick_sample_info *info) {
  st_thread *thread = st_this_thread;
  *info = (stacktick_sample_info){.state = thread ? thread->handle.state : STACKTICK_STATE_NONE};
  const st_vm *entered = thread ? st_vm_of(thread->handle.vm) : NULL;
  if (entered)
    bind_entered_vm(entered, thread->handle.data, request, info);
  const st_vm *roaming[ST_MAX_ROAMING_VMS];
  for (int i = 0; i < ST_MAX_ROAMING_VMS; i++) {
    const st_vm *vm = roaming[i] = st_published_acquire(&st_roaming_vms[i]);
    if (vm && vm != entered)
      request->walkers[request->walker_count++] =
          (st_walker_binding){&vm->options.walker, NULL, vm->id};
  }
  if (request->walker_count) {
    request->thread_id = thread ? thread->id : (int)ST_SYSCALL(SYS_gettid);
    request->thread_pointer = st_self_thread_pointer();
  }

  st_self_reader reader;
  init_reader(&reader, thread);
  request->reader = &reader.reader;
  request->space = st_self_space();
  // A signal's walk may interrupt this one, but ends before this one goes on.
  request->trail = thread ? thread->trail : NULL;
  if (thread)
    thread->trail = NULL;
  st_walk(request, frames, limit, info);
  if (thread)
    thread->trail = request->trail;
  request->reader = NULL;
  for (int i = 0; i < ST_MAX_ROAMING_VMS; i++)
    if (roaming[i])
      st_published_release(&st_roaming_vms[i]);
}

__attribute__((noinline)) void stacktick_sample_stack(const stacktick_registers *registers,
                                                      stacktick_frame *frames, size_t limit,
                                                      stacktick_sample_info *info) {
  st_walk_request request;
  st_walk_request_clear(&request);
  request.from_call = request.skip_first = !registers;
  if (registers)
    request.registers = *registers;
  else
    st_caller_registers(&request.registers);
  (st_host ? st_host->st_sample_this_thread : st_sample_this_thread)(&request, frames, limit, info);
}
