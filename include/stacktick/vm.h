// Layer 2: VM instances, their threads, and what each thread is doing.
#ifndef STACKTICK_VM_H
#define STACKTICK_VM_H

#include <stacktick/walker.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct stacktick_vm_options {
  size_t struct_size;      // sizeof(stacktick_vm_options)
  stacktick_walker walker; // optional; with none, generated code needs frame pointers
  // The walker can read frames while the VM collects garbage.
  bool walk_while_collecting;
  // Ask the walker on every thread, for a VM that never calls stacktick_vm_enter().
  bool walk_every_thread;
  // Optional. When a profile starts, this reports the code that exists, with walker.context. It
  // runs on the thread that starts the profile, and must not create or destroy a VM.
  void (*list_code)(void *context, stacktick_vm *vm);
} stacktick_vm_options;

// Any thread may call these. Once destroy returns, the VM's callbacks never run again; no thread
// may be in the VM by then.
STACKTICK_API stacktick_error stacktick_vm_create(const stacktick_vm_options *options,
                                                  stacktick_vm **vm);
STACKTICK_API void stacktick_vm_destroy(stacktick_vm *vm);

// The number, never 0, by which samples name this instance. Signal-safe.
STACKTICK_API uint32_t stacktick_vm_id(const stacktick_vm *vm);

// Whether some thread is in the VM, in a state other than idle. Any thread may ask.
STACKTICK_API bool stacktick_vm_in_use(const stacktick_vm *vm);

// Puts one line in the summary of the running profiles, such as what this VM cannot name.
// Signal-safe.
STACKTICK_API void stacktick_note(const char *line);

// A thread's handle. Only that thread uses it, and only through the calls below.
typedef struct stacktick_thread {
  stacktick_vm *volatile vm;
  void *volatile data;
  volatile stacktick_state state;
} stacktick_thread;

// Gives the calling thread's handle, which lasts until the thread ends. The first call learns the
// thread's stack and sets up one for signal handlers.
STACKTICK_API stacktick_error stacktick_thread_attach(stacktick_thread **thread);

// Names the calling thread in profiles, in place of the kernel's 15 bytes.
STACKTICK_API stacktick_error stacktick_thread_set_name(const char *name);

// Returns the outer state, to be passed to stacktick_state_leave(). Signal-safe.
static inline stacktick_state stacktick_state_enter(stacktick_thread *thread,
                                                    stacktick_state state) {
  stacktick_state outer = thread->state;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  __atomic_store_n(&thread->state, state, __ATOMIC_RELAXED);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  return outer;
}

static inline void stacktick_state_leave(stacktick_thread *thread, stacktick_state outer) {
  (void)stacktick_state_enter(thread, outer);
}

// Makes `vm` the thread's VM, in the running state; its walker sees `data` as thread_data.
// Returns what to pass to stacktick_vm_leave(). Calls may nest. Signal-safe.
STACKTICK_API stacktick_thread stacktick_vm_enter(stacktick_thread *thread, stacktick_vm *vm,
                                                  void *data);
STACKTICK_API void stacktick_vm_leave(stacktick_thread *thread, stacktick_thread outer);

#ifdef __cplusplus
}
#endif
#endif
