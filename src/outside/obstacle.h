// Says what stands in the way of sampling a process, and what would remove it.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct st_obstacle_facts {
  bool exists, ended, of_kernel;
  bool gained_privileges; // it is ours, but runs as another user or with capabilities
  bool same_user, dumpable, descendant;
  unsigned user;
  int tracer;

  bool privileged; // we have CAP_SYS_PTRACE
  bool filtered;   // we run under a seccomp filter
  long paranoid;   // kernel.perf_event_paranoid
  long yama_scope; // kernel.yama.ptrace_scope, or 0
  bool stops_are_harmless;

  int perf_error;  // 0 if perf events are not the trouble
  int trace_error; // from the probe of ptrace
} st_obstacle_facts;

st_obstacle_facts st_obstacle_gather(int id, int perf_error, int trace_error);

// Writes a clause that starts in lower case and has no final stop.
void st_obstacle_explain(const st_obstacle_facts *facts, char *text, size_t size);
