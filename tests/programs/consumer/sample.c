// Succeeds if it can walk its own stack to the root.
#include <stacktick/stacktick.h>

int main(void) {
  stacktick_frame frames[16];
  stacktick_sample_info info;
  stacktick_sample_stack(NULL, frames, 16, &info);
  return info.frame_count < 2 || info.end != STACKTICK_END_ROOT;
}
