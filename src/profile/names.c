#include "profile/names.h"

#include <string.h>

#include "core/macros.h"

const char *const st_language_names[STACKTICK_LANGUAGE_COUNT] = {
    [STACKTICK_LANGUAGE_NATIVE] = "native",
    [STACKTICK_LANGUAGE_KERNEL] = "kernel",
    [STACKTICK_LANGUAGE_OTHER] = "other",
    [STACKTICK_LANGUAGE_JAVASCRIPT] = "JavaScript",
    [STACKTICK_LANGUAGE_WEBASSEMBLY] = "WebAssembly",
    [STACKTICK_LANGUAGE_JAVA] = "Java",
    [STACKTICK_LANGUAGE_DART] = "Dart",
    [STACKTICK_LANGUAGE_PYTHON] = "Python",
    [STACKTICK_LANGUAGE_LUA] = "Lua"};

const char *const st_state_names[STACKTICK_STATE_COUNT] = {
    [STACKTICK_STATE_NONE] = "outside the VM",
    [STACKTICK_STATE_RUNNING] = "running",
    [STACKTICK_STATE_COLLECTING] = "collecting garbage",
    [STACKTICK_STATE_COMPILING] = "compiling",
    [STACKTICK_STATE_EXTERNAL] = "external code",
    [STACKTICK_STATE_IDLE] = "idle",
    [STACKTICK_STATE_OTHER] = "other"};

const char *const st_tier_names[STACKTICK_TIER_COUNT] = {[STACKTICK_TIER_NONE] = "no tier",
                                                         [STACKTICK_TIER_INTERPRETED] =
                                                             "interpreted",
                                                         [STACKTICK_TIER_BASELINE] = "baseline",
                                                         [STACKTICK_TIER_OPTIMIZED] = "optimized",
                                                         [STACKTICK_TIER_STUB] = "stub"};

// A profile opens on any machine, so this one's <sys/syscall.h> will not do.
static const struct {
  const char *name;
  short x86_64, aarch64;
} system_calls[] = {{"read", 0, 63},
                    {"write", 1, 64},
                    {"readv", 19, 65},
                    {"writev", 20, 66},
                    {"pread64", 17, 67},
                    {"pwrite64", 18, 68},
                    {"preadv", 295, 69},
                    {"pwritev", 296, 70},
                    {"preadv2", 327, 286},
                    {"pwritev2", 328, 287},
                    {"open", 2, -1},
                    {"openat", 257, 56},
                    {"close", 3, 57},
                    {"fstat", 5, 80},
                    {"newfstatat", 262, 79},
                    {"statx", 332, 291},
                    {"getdents64", 217, 61},
                    {"unlinkat", 263, 35},
                    {"renameat", 264, 38},
                    {"ioctl", 16, 29},
                    {"fcntl", 72, 25},
                    {"flock", 73, 32},
                    {"fsync", 74, 82},
                    {"fdatasync", 75, 83},
                    {"sync", 162, 81},
                    {"syncfs", 306, 267},
                    {"msync", 26, 227},
                    {"ftruncate", 77, 46},
                    {"fallocate", 285, 47},
                    {"sendfile", 40, 71},
                    {"splice", 275, 76},
                    {"copy_file_range", 326, 285},
                    {"poll", 7, -1},
                    {"ppoll", 271, 73},
                    {"select", 23, -1},
                    {"pselect6", 270, 72},
                    {"epoll_wait", 232, -1},
                    {"epoll_pwait", 281, 22},
                    {"epoll_pwait2", 441, 441},
                    {"io_getevents", 208, 4},
                    {"io_uring_enter", 426, 426},
                    {"connect", 42, 203},
                    {"accept", 43, 202},
                    {"accept4", 288, 242},
                    {"sendto", 44, 206},
                    {"recvfrom", 45, 207},
                    {"sendmsg", 46, 211},
                    {"recvmsg", 47, 212},
                    {"sendmmsg", 307, 269},
                    {"recvmmsg", 299, 243},
                    {"futex", 202, 98},
                    {"futex_waitv", 449, 449},
                    {"nanosleep", 35, 101},
                    {"clock_nanosleep", 230, 115},
                    {"sched_yield", 24, 124},
                    {"pause", 34, -1},
                    {"rt_sigsuspend", 130, 133},
                    {"rt_sigtimedwait", 128, 137},
                    {"restart_syscall", 219, 128},
                    {"wait4", 61, 260},
                    {"waitid", 247, 95},
                    {"vfork", 58, -1},
                    {"clone", 56, 220},
                    {"clone3", 435, 435},
                    {"execve", 59, 221},
                    {"exit_group", 231, 94},
                    {"semop", 65, 193},
                    {"semtimedop", 220, 192},
                    {"msgsnd", 69, 189},
                    {"msgrcv", 70, 188},
                    {"mq_timedsend", 242, 182},
                    {"mq_timedreceive", 243, 183},
                    {"mmap", 9, 222},
                    {"munmap", 11, 215},
                    {"mprotect", 10, 226},
                    {"madvise", 28, 233},
                    {"membarrier", 324, 283},
                    {"getrandom", 318, 278}};

const char *st_system_call_name(const stacktick_profile *profile, unsigned system_call) {
  bool is_x86 = strcmp(profile->architecture, "x86_64") == 0;
  if (!system_call || (!is_x86 && strcmp(profile->architecture, "aarch64") != 0))
    return NULL;
  for (size_t i = 0; i < ST_COUNT(system_calls); i++)
    if ((int)system_call - 1 == (is_x86 ? system_calls[i].x86_64 : system_calls[i].aarch64))
      return system_calls[i].name;
  return NULL;
}
