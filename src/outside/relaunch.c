#include "outside/relaunch.h"

#include <elf.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "outside/memory.h"

static bool was_deprived(int pid, const char *program, const struct stat *file) {
  st_task_status status;
  if (!st_proc_status(pid, &status) || status.no_new_privileges)
    return false;
  return (file->st_mode & S_ISUID && file->st_uid != status.users[1]) ||
         (file->st_mode & S_ISGID && file->st_gid != status.groups[1]) ||
         (!status.capabilities && getxattr(program, "security.capability", NULL, 0) > 0);
}

// The name that it was started by may have been a descriptor's, or a script's.
static bool names_file(int pid, uintptr_t name, const struct stat *file) {
  char text[PATH_MAX] = "", path[PATH_MAX + 32];
  st_memory_read_some(pid, name, text, sizeof text - 1);
  snprintf(path, sizeof path, "/proc/%d/%s/%s", pid, *text == '/' ? "root" : "cwd", text);
  struct stat named;
  return stat(path, &named) == 0 && named.st_dev == file->st_dev && named.st_ino == file->st_ino;
}

static uintptr_t find_call_instruction(int pid) {
  char vdso[16 << 10];
  uintptr_t start = st_proc_auxiliary_value(pid, AT_SYSINFO_EHDR);
  const char *found = memmem(vdso, st_memory_read_some(pid, start, vdso, sizeof vdso),
                             st_call_instruction.bytes, st_call_instruction.size);
  return found ? start + (uintptr_t)(found - vdso) : 0;
}

bool st_relaunch_if_deprived(int pid, struct user_regs_struct *registers) {
  char program[32];
  struct stat file;
  snprintf(program, sizeof program, "/proc/%d/exe", pid);
  if (stat(program, &file) || !was_deprived(pid, program, &file))
    return false;
  // A new stack holds the count of arguments, then their list, then the environment's.
  stacktick_registers start = st_registers_of_stop(registers);
  uintptr_t name = st_proc_auxiliary_value(pid, AT_EXECFN), code = find_call_instruction(pid),
            count;
  if (!code || !names_file(pid, name, &file) ||
      !st_memory_read_now(pid, start.sp, &count, sizeof count))
    return false;
  st_aim_at_execve(registers, code, name, start.sp + sizeof count,
                   start.sp + (count + 2) * sizeof count);
  return true;
}
