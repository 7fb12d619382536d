#include "record/cpu_meter.h"

#include <time.h>

#include "core/macros.h"

static bool read_cpu(int pid, uint64_t *cpu_ns) {
  clockid_t clock;
  struct timespec time;
  if (pid <= 0 || clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &time))
    return false;
  *cpu_ns = (uint64_t)time.tv_sec * ST_SECOND + (uint64_t)time.tv_nsec;
  return true;
}

bool st_cpu_meter_has(const st_cpu_meter *meter, int pid) {
  return st_map_get(&meter->indexes, (uint32_t)pid) != ST_ABSENT;
}

uint64_t st_cpu_meter_of(const st_cpu_meter *meter, int pid) {
  uint32_t index = st_map_get(&meter->indexes, (uint32_t)pid);
  return index == ST_ABSENT ? 0 : meter->processes.items[index].cpu_ns;
}

bool st_cpu_meter_add(st_cpu_meter *meter, int pid, bool from_now) {
  if (st_cpu_meter_has(meter, pid))
    return true;
  st_metered_process process = {pid, 0};
  if (from_now)
    read_cpu(pid, &process.cpu_ns);
  return ST_RESERVE(&meter->processes, 1) &&
         st_map_set(&meter->indexes, (uint32_t)pid, (uint32_t)meter->processes.count) &&
         ST_PUSH(&meter->processes, process);
}

void st_cpu_meter_update(st_cpu_meter *meter) {
  for (size_t i = meter->processes.count; i-- > 0;) {
    st_metered_process *process = &meter->processes.items[i];
    uint64_t cpu_ns;
    if (read_cpu(process->pid, &cpu_ns)) {
      meter->total_ns += cpu_ns - ST_MIN(cpu_ns, process->cpu_ns);
      process->cpu_ns = cpu_ns;
      continue;
    }
    st_map_remove(&meter->indexes, (uint32_t)process->pid);
    *process = meter->processes.items[--meter->processes.count];
    if (i < meter->processes.count)
      st_map_set(&meter->indexes, (uint32_t)process->pid, (uint32_t)i);
  }
}

void st_cpu_meter_deinit(st_cpu_meter *meter) {
  ST_FREE(&meter->processes);
  st_map_deinit(&meter->indexes);
}
