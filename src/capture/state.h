// The threads, VMs and feeds of this process, as signal handlers see them. src/sampler sets them
// up.
#pragma once

#include <stacktick/vm.h>

#include "capture/published.h"
#include "unwind/walk.h"

enum { ST_MAX_ROAMING_VMS = ST_MAX_WALKERS - 1, ST_MAX_FEEDS = 4 };

typedef struct st_thread {
  stacktick_thread handle;
  int id;
  uintptr_t stack_low, stack_high; // part of its stack, up to the top
  char *handler_stack_low, *handler_stack_high;
  uintptr_t interrupted_sp; // while our handler runs
  char name[128];           // from stacktick_thread_set_name()

  struct st_trail *trail; // NULL while a walk has it
  bool greeted;
  int destructor_rounds;
  void (*on_exit)(struct st_thread *thread);
  struct st_thread *next, **link;
  _Alignas(8) unsigned char owner_data[64]; // for whoever sets on_exit
} st_thread;

typedef struct st_vm {
  stacktick_vm handle;
  uint32_t id;
  stacktick_vm_options options;
  _Atomic int interrupted_threads; // in this VM, but in another one within it
  struct st_vm *next;
} st_vm;

#define ST_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) _Thread_local

// NULL on a thread that is not attached.
extern ST_THREAD_LOCAL st_thread *st_this_thread;

// The VMs that walk every thread.
extern st_published st_roaming_vms[ST_MAX_ROAMING_VMS];

extern st_published st_feeds[ST_MAX_FEEDS];
extern int st_feed_count;

static inline st_vm *st_vm_of(const stacktick_vm *handle) { return (st_vm *)handle; }
