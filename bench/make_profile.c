// Writes a made-up profile of a given size.
#include <stdio.h>
#include <stdlib.h>

#include "core/macros.h"
#include "support/made_up.h"

static size_t count_in(const char *text) { return ST_MAX(strtoul(text, NULL, 10), 1); }

int main(int argc, char **argv) {
  if (argc != 6 && argc != 7) {
    fputs("Usage: make_profile OUT SAMPLES STACKS DEPTH THREADS [PROCESSES]\n", stderr);
    return 2;
  }
  stacktick_profile *profile =
      made_up_profile((made_up_shape){1, count_in(argv[2]), count_in(argv[3]), count_in(argv[4]),
                                      count_in(argv[5]), argc == 7 ? count_in(argv[6]) : 1});
  stacktick_failure failure = {STACKTICK_NO_MEMORY, "out of memory"};
  bool saved = profile && stacktick_profile_save(profile, argv[1], &failure) == STACKTICK_OK;
  if (!saved)
    fprintf(stderr, "make_profile: %s\n", failure.message);
  stacktick_profile_destroy(profile);
  return !saved;
}
