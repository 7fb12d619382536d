#include <errno.h>

#include "core/syscall.h"
#include "unwind/memory.h"
#include "unwind/self.h"

enum { PAGE = 4096, KERNEL_SIGSET_SIZE = 8, INVALID_HOW = -1 };

// rt_sigprocmask copies the new set in before it looks at `how`, so this changes nothing, and fails
// with EFAULT or EINVAL. It takes no lock in the kernel, and no sandbox refuses it.
static bool probe(uintptr_t address) {
  address -= address % KERNEL_SIGSET_SIZE;
  return ST_SYSCALL(SYS_rt_sigprocmask, INVALID_HOW, address, 0, KERNEL_SIGSET_SIZE) == -EINVAL;
}

// It tries the very address that is wanted, so that one cache miss serves the probe and the read.
static bool page_is_readable(st_self_reader *self, uintptr_t address) {
  uintptr_t page = address - address % PAGE;
  unsigned slot = page / PAGE % ST_COUNT(self->readable_pages);
  if ((self->slots_used >> slot & 1) && self->readable_pages[slot] == page)
    return true;
  if (!probe(address))
    return false;
  self->slots_used |= 1ULL << slot;
  self->readable_pages[slot] = page;
  return true;
}

// The direct window follows the reads, and grows while they move up through adjacent pages.
bool st_self_reader_reach(st_self_reader *self, uintptr_t address, size_t size) {
  stacktick_reader *reader = &self->reader;
  uintptr_t end = address + size;
  if (end < address || end > UINTPTR_MAX - PAGE)
    return false;
  if (address >= self->stack_start && end <= self->stack_end) {
    reader->start = self->stack_start;
    reader->end = self->stack_end;
    return true;
  }
  uintptr_t first = address - address % PAGE, page = first;
  for (; page < end; page += PAGE)
    if (!page_is_readable(self, ST_MAX(page, address)))
      return false;
  if (first < reader->start || first > reader->end)
    reader->start = first;
  reader->end = page;
  return true;
}

static bool read_probing(stacktick_reader *reader, uintptr_t address, void *out, size_t size) {
  if (!st_self_reader_reach(ST_CONTAINER_OF(reader, st_self_reader, reader), address, size))
    return false;
  st_copy_unchecked(out, address, size);
  return true;
}

void st_self_reader_init(st_self_reader *reader, uintptr_t start, uintptr_t end) {
  reader->reader = (stacktick_reader){.start = start, .end = end, .read = read_probing};
  reader->stack_start = start;
  reader->stack_end = end;
  reader->slots_used = 0;
}
