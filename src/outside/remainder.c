#include "outside/remainder.h"

#include <elf.h>
#include <fcntl.h>
#include <linux/major.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#include "outside/go_stacks.h"
#include "outside/machine.h"
#include "outside/memory.h"
#include "outside/regions.h"
#include "outside/sample.h"

enum { NONE = -1, MOST_PIECES = 8, LARGEST_COUNT = 0x7ffff000 }; // the last is the kernel's

// What a call can move, if it only stops short for a signal. A plain file's reads and writes do
// not.
enum { PIPES = 1, SOCKETS = 2, TERMINALS = 4, ENDLESS_DEVICES = 8, FILES = 16 };

typedef enum layout { FLAT, PIECES, MESSAGE } layout;

// The numbers say which argument is which.
typedef struct transfer {
  long call;
  layout layout;
  int descriptor, buffer, count, flags;
  unsigned kinds, needed_flags;
} transfer;

static const transfer transfers[] = {
    {SYS_write, FLAT, 0, 1, 2, NONE, PIPES | SOCKETS | TERMINALS},
    {SYS_writev, PIECES, 0, 1, 2, NONE, PIPES | SOCKETS | TERMINALS},
    {SYS_sendto, FLAT, 0, 1, 2, 3, SOCKETS},
    {SYS_sendmsg, MESSAGE, 0, 1, NONE, 2, SOCKETS},
    {SYS_sendfile, FLAT, 0, NONE, 3, NONE, SOCKETS | FILES},
    {SYS_copy_file_range, FLAT, 2, NONE, 4, NONE, FILES},
    {SYS_read, FLAT, 0, 1, 2, NONE, ENDLESS_DEVICES},
    {SYS_pread64, FLAT, 0, 1, 2, NONE, ENDLESS_DEVICES},
    {SYS_readv, PIECES, 0, 1, 2, NONE, ENDLESS_DEVICES},
    {SYS_recvfrom, FLAT, 0, 1, 2, 3, SOCKETS, MSG_WAITALL},
    {SYS_getrandom, FLAT, NONE, 0, 1, NONE},
};

typedef struct rest {
  struct msghdr message;
  struct iovec pieces[MOST_PIECES];
} rest;

// What goes on the thread's stack. A second call can be cut short too. Its rest is then written
// beside the one in use, so that the registers alone switch between them.
typedef struct frame {
  st_resume_frame resume;
  rest rests[2];
} frame;

static unsigned kind_of(int thread, int descriptor) {
  enum { ZERO = 5, URANDOM = 9 };
  char text[128];
  struct stat file;
  snprintf(text, sizeof text, "/proc/%d/fd/%d", thread, descriptor);
  if (stat(text, &file))
    return 0;
  if (S_ISREG(file.st_mode))
    return FILES;
  unsigned group = S_ISCHR(file.st_mode) ? major(file.st_rdev) : 0;
  if (group == MEM_MAJOR)
    return minor(file.st_rdev) >= ZERO && minor(file.st_rdev) <= URANDOM ? ENDLESS_DEVICES : 0;
  snprintf(text, sizeof text, "fdinfo/%d", descriptor);
  const char *flags =
      st_proc_read(thread, text, text, sizeof text) > 0 ? strstr(text, "flags:") : NULL;
  if (!flags || strtoul(flags + strlen("flags:"), NULL, 8) & O_NONBLOCK)
    return 0;
  bool terminal = group == TTY_MAJOR || group == TTYAUX_MAJOR || group == UNIX98_PTY_SLAVE_MAJOR;
  return S_ISFIFO(file.st_mode)   ? PIPES
         : S_ISSOCK(file.st_mode) ? SOCKETS
         : terminal               ? TERMINALS
                                  : 0;
}

// A short datagram is a whole one. The kernel names the protocol of a socket in an attribute.
static bool is_stream(int thread, int descriptor) {
  char path[64], protocol[32] = "";
  snprintf(path, sizeof path, "/proc/%d/fd/%d", thread, descriptor);
  getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
  return strstr(protocol, "TCP") || strstr(protocol, "STREAM");
}

static bool would_have_gone_on(int thread, const transfer *call, const uint64_t *arguments) {
  unsigned flags = call->flags == NONE ? 0 : (unsigned)arguments[call->flags];
  if ((flags & ~(MSG_NOSIGNAL | MSG_MORE)) != call->needed_flags)
    return false;
  if (call->descriptor == NONE)
    return true;
  int descriptor = (int)arguments[call->descriptor];
  return kind_of(thread, descriptor) & call->kinds &&
         (!call->needed_flags || is_stream(thread, descriptor));
}

// Returns how many pieces are left after `moved` bytes, or 0 if they do not fit.
static size_t pieces_left(int thread, uintptr_t address, size_t count, uint64_t moved,
                          struct iovec left[MOST_PIECES]) {
  struct iovec all[IOV_MAX];
  if (count > IOV_MAX || !st_memory_read_now(thread, address, all, count * sizeof *all))
    return 0;
  size_t first = 0;
  for (; first < count && moved >= all[first].iov_len; first++)
    moved -= all[first].iov_len;
  if (first == count || count - first > MOST_PIECES)
    return 0;
  all[first] = (struct iovec){(char *)all[first].iov_base + moved, all[first].iov_len - moved};
  memcpy(left, all + first, (count - first) * sizeof *all);
  return count - first;
}

// Turns `arguments` into those for the rest, whose lists are to lie at `place`.
static bool advance(int thread, const transfer *call, uint64_t *arguments, uint64_t moved,
                    rest *lists, uintptr_t place) {
  uintptr_t pieces = place + offsetof(rest, pieces);
  struct msghdr whole;
  switch (call->layout) {
  case FLAT:
    if (call->buffer != NONE)
      arguments[call->buffer] += moved;
    arguments[call->count] = ST_MIN(arguments[call->count], LARGEST_COUNT);
    return arguments[call->count] > moved && (arguments[call->count] -= moved);
  case PIECES:
    arguments[call->count] =
        pieces_left(thread, arguments[call->buffer], arguments[call->count], moved, lists->pieces);
    arguments[call->buffer] = pieces;
    return arguments[call->count];
  default:
    if (!st_memory_read_now(thread, arguments[call->buffer], &whole, sizeof whole))
      return false;
    lists->message.msg_iov = (struct iovec *)pieces;
    lists->message.msg_iovlen =
        pieces_left(thread, (uintptr_t)whole.msg_iov, whole.msg_iovlen, moved, lists->pieces);
    arguments[call->buffer] = place;
    return lists->message.msg_iovlen;
  }
}

static uintptr_t resumer_of(const st_target *target, uintptr_t in_vdso) {
  const st_code_region *vdso = st_regions_find(target, in_vdso);
  return vdso && strcmp(vdso->path, "[vdso]") == 0 ? vdso->end - ST_RESUMER_SIZE : 0;
}

static bool is_in_second_call(const st_target *target, uintptr_t pc) {
  uintptr_t resumer = resumer_of(target, pc);
  return resumer && (pc == resumer || pc == resumer + st_call_instruction.size);
}

// Returns 0 if the room is taken.
static uintptr_t install_resumer(const st_target *target, int thread) {
  uintptr_t resumer = resumer_of(target, st_proc_auxiliary_value(thread, AT_SYSINFO_EHDR));
  long there[ST_RESUMER_SIZE / sizeof(long)], code[ST_COUNT(there)];
  memcpy(code, st_resumer, sizeof code);
  if (!resumer || !st_memory_read_now(thread, resumer, there, sizeof there))
    return 0;
  for (size_t i = 0; i < ST_COUNT(there); i++)
    if (there[i] && there[i] != code[i])
      return 0;
  for (size_t i = 0; i < ST_COUNT(there); i++)
    if (!there[i] && ptrace(PTRACE_POKETEXT, thread, resumer + i * sizeof *code, code[i]))
      return 0;
  return resumer;
}

static const transfer *transfer_of(long call) {
  for (size_t i = 0; i < ST_COUNT(transfers); i++)
    if (transfers[i].call == call)
      return &transfers[i];
  return NULL;
}

bool st_remainder_arrange(st_watched_thread *thread, struct user_regs_struct *registers) {
  st_target *target = thread->target;
  int id = thread->id;
  long moved;
  const transfer *call = transfer_of(st_stopped_call(registers, &moved));
  if (!call || moved <= 0)
    return false;
  stacktick_registers at = st_registers_of_stop(registers);
  bool again = is_in_second_call(target, at.pc);
  uintptr_t base = again ? at.sp : (at.sp - ST_RED_ZONE_SIZE - sizeof(frame)) & ~(uintptr_t)15;
  uint64_t first[ST_CALL_ARGUMENTS], next[ST_CALL_ARGUMENTS];
  st_call_arguments(registers, first);
  memcpy(next, first, sizeof next);
  uintptr_t place = base + offsetof(frame, rests);
  if (call->layout != FLAT && first[call->buffer] - place < sizeof(rest))
    place += sizeof(rest);
  rest lists = {0};
  st_resume_frame resume = st_resume_frame_of(registers);
  uintptr_t resumer;
  // A goroutine's stack has no room to spare, and Go's own library asks again.
  if (!advance(id, call, next, (uint64_t)moved, &lists, place) ||
      !would_have_gone_on(id, call, first) || !st_sample_prepare(thread, stacktick_now()) ||
      st_go_is_at(target, at.pc) || !(resumer = install_resumer(target, id)) ||
      !st_memory_write(id, place, &lists, sizeof lists) ||
      (!again && !st_memory_write(id, base, &resume, sizeof resume)))
    return false;
  st_aim_at_resumer(registers, resumer, base, next, again);
  return true;
}

void st_remainder_see_through(const st_target *target, uintptr_t *pc, uintptr_t *sp) {
  st_resume_frame resume;
  if (is_in_second_call(target, *pc) &&
      st_memory_read_now(target->through, *sp, &resume, sizeof resume)) {
    *pc = resume.pc;
    *sp = resume.sp;
  }
}
