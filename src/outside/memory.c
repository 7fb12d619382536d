#include "outside/memory.h"

#include <string.h>
#include <sys/uio.h>

#include "outside/regions.h"

enum {
  PAGE = 4096,
  CACHED_PAGES = 128,
  FIRST_STACK_READ = 16 << 10,
  LARGEST_STACK = 8 << 20, // by default
  THREAD_DATA_SIZE = 4 << 10
};

typedef struct page {
  uintptr_t address;
  uint64_t walk;
  bool readable;
} page;

struct st_memory {
  stacktick_reader reader;
  st_target *target;
  uint64_t walk;
  bool code_only;            // with no walker to read a heap, the rest could only be other stacks
  st_address_range outdated; // the stack beyond its copy, which the thread has changed since
  page pages[CACHED_PAGES];
  _Alignas(16) char contents[CACHED_PAGES][PAGE], stack[FIRST_STACK_READ];
};

st_memory *st_memory_create(void) { return calloc(1, sizeof(st_memory)); }

size_t st_memory_read_some(int thread, uintptr_t address, void *out, size_t size) {
  ssize_t done = process_vm_readv(thread, &(struct iovec){out, size}, 1,
                                  &(struct iovec){(void *)address, size}, 1, 0);
  return (size_t)ST_MAX(done, 0);
}

bool st_memory_read_now(int thread, uintptr_t address, void *out, size_t size) {
  return st_memory_read_some(thread, address, out, size) == size;
}

bool st_memory_write(int thread, uintptr_t address, const void *bytes, size_t size) {
  return process_vm_writev(thread, &(struct iovec){(void *)bytes, size}, 1,
                           &(struct iovec){(void *)address, size}, 1, 0) == (ssize_t)size;
}

static const char *cached_page(st_memory *memory, uintptr_t address) {
  size_t slot = address / PAGE % CACHED_PAGES;
  page *cached = &memory->pages[slot];
  if (cached->walk != memory->walk || cached->address != address)
    *cached =
        (page){address, memory->walk,
               st_memory_read_now(memory->target->through, address, memory->contents[slot], PAGE)};
  return cached->readable ? memory->contents[slot] : NULL;
}

// The file is quicker than the process, and outlasts it.
static const void *code_in_file(const st_target *target, uintptr_t address, size_t size) {
  const st_code_region *region = st_regions_find(target, address);
  return region && region->file && size <= region->end - address
             ? st_section_fetch(&region->file->bytes, region->offset + address - region->start,
                                size)
             : NULL;
}

static bool read_target(stacktick_reader *reader, uintptr_t address, void *out, size_t size) {
  st_memory *memory = ST_CONTAINER_OF(reader, st_memory, reader);
  const void *code = code_in_file(memory->target, address, size);
  if (code)
    return memcpy(out, code, size);
  if (address + size < address ||
      (memory->code_only && !st_regions_find(memory->target, address)) ||
      (address < memory->outdated.end && address + size > memory->outdated.start))
    return false;
  for (size_t done = 0, part; done < size; done += part) {
    size_t into = (address + done) % PAGE;
    const char *contents = cached_page(memory, address + done - into);
    if (!contents)
      return false;
    part = ST_MIN(size - done, PAGE - into);
    memcpy((char *)out + done, contents + into, part);
  }
  return true;
}

stacktick_reader *st_memory_begin(st_target *target, uintptr_t sp, const st_stack_copy *copy,
                                  uintptr_t thread_pointer) {
  st_memory *memory = target->outside->memory;
  st_stack_copy stack = {memory->stack};
  if (copy)
    stack = *copy;
  else if (sp)
    stack.size = st_memory_read_some(target->through, sp, memory->stack, sizeof memory->stack);
  memory->reader =
      (stacktick_reader){sp, sp + stack.size, (uintptr_t)stack.bytes - sp, read_target};
  memory->target = target;
  memory->walk++;
  memory->code_only = copy && !target->runtimes.count;
  // libc keeps a thread's own data just above its stack.
  uintptr_t top = thread_pointer > sp ? thread_pointer - THREAD_DATA_SIZE : sp + LARGEST_STACK;
  memory->outdated = (st_address_range){0};
  if (stack.cut_short && top > memory->reader.end)
    memory->outdated =
        (st_address_range){memory->reader.end, ST_MIN(top, sp + 128UL * LARGEST_STACK)};
  return &memory->reader;
}
