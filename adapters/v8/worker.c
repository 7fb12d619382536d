#include "worker.h"

#include "common/bytes.h"

#include <string.h>

enum {
  VTABLE_HEADER = 16,
  OUTER_FRAMES_SIZE = 2048,
  MAX_WORKER_SIZE = 1024,
  MAX_STACK_SIZE = 1 << 30
};

// In node::worker::Worker, a std::string with the name follows the limit of the thread's stack.
static bool name_in(stacktick_reader *reader, uintptr_t worker, uintptr_t top, char *name,
                    size_t size) {
  for (uintptr_t at = worker; at < worker + MAX_WORKER_SIZE; at += 8) {
    struct {
      uintptr_t id, stack_limit, text, length, capacity;
    } fields;
    if (!stacktick_read(reader, at, &fields, sizeof fields))
      return false;
    // A short string is kept where the capacity of a long one would be.
    bool is_string = fields.text == at + sizeof fields - 8
                         ? fields.length < 16
                         : fields.length <= fields.capacity && fields.capacity < 1 << 20;
    if (fields.id - 1 >= UINT32_MAX || top - fields.stack_limit > MAX_STACK_SIZE || !is_string)
      continue;
    size_t length = fields.length < size ? fields.length : size - 1;
    name[length] = '\0';
    return length && stacktick_read(reader, fields.text, name, length) && strlen(name) == length;
  }
  return false;
}

bool st_v8_worker_name(stacktick_reader *reader, const st_v8_layout *layout, uintptr_t top,
                       char *name, size_t size) {
  for (uintptr_t slot = top; layout->worker_vtable && slot > top - OUTER_FRAMES_SIZE; slot -= 8) {
    uintptr_t worker = st_peek(reader, slot);
    if (worker >> 16 && st_peek(reader, worker) == layout->worker_vtable + VTABLE_HEADER &&
        name_in(reader, worker, top, name, size))
      return true;
  }
  return false;
}
