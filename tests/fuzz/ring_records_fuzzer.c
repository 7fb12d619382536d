// Whatever a program writes to its ring, the recorder survives it and writes a file that opens.
// The input is records, each a byte of type, a byte of size and its payload.
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/macros.h"
#include "record/process.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void feed(st_process *process, const uint8_t *data, size_t size) {
  for (size_t at = 0; at + 2 <= size;) {
    uint16_t type = 1 + data[at] % ST_RECORD_TYPE_END;
    size_t length = ST_MIN(data[at + 1], size - at - 2);
    void *payload = st_ring_claim(&process->reader.channel, type, length, ST_NEVER_WAIT);
    st_ring_commit(memcpy(payload, data + at + 2, length));
    st_process_read(process, false);
    at += 2 + length;
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  _Alignas(st_ring) char memory[4096] = {0};
  st_bell bell = {.rings = 0};
  st_channel channel = st_channel_over(memory, sizeof memory, &bell);
  int fd = memfd_create("profile", 0);
  st_recording recording;
  if (!st_recording_init(&recording) ||
      st_recording_begin_segment(&recording, fd, "profile", (st_segment_header){"fuzz"}, NULL))
    abort();
  feed(st_process_create(&recording, getpid(), &channel), data, size);
  stacktick_profile *profile;
  if (st_recording_end_segment(&recording, NULL, NULL) || lseek(fd, 0, SEEK_SET) ||
      stacktick_profile_read(fd, "profile", &profile, NULL))
    abort();
  stacktick_profile_destroy(profile);
  st_recording_deinit(&recording);
  close(fd);
  return 0;
}
