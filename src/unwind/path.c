#include "unwind/path.h"

enum { MAX_FORKS = 6, MAX_PATH_LENGTH = 128, MAX_INSTRUCTIONS = 400 };

st_code_exit st_code_find_exit(stacktick_reader *reader, uintptr_t pc, bool interrupted) {
  st_path forks[MAX_FORKS], path = {.pc = pc, .fp_slot = -1, .return_slot = -1};
  path.called = !interrupted;
  size_t fork_count = 0;
  bool doubtful = false;
  for (int instructions = 0; instructions < MAX_INSTRUCTIONS; instructions++) {
    uintptr_t other;
    st_rule rule;
    st_path_event event = st_path_advance(reader, &path, &other, &rule);
    if (event == ST_PATH_USES_FP)
      return (st_code_exit){ST_RULE_UNKNOWN, false};
    doubtful |= event == ST_PATH_DOUBTFUL;
    if (event == ST_PATH_LEAVES && st_rule_is_offsets(rule))
      return (st_code_exit){rule, !path.called, path.in_prologue};
    // A branch backwards is a loop, which the path that falls through it leaves.
    if (event == ST_PATH_FORKS && other > path.pc && fork_count < MAX_FORKS) {
      forks[fork_count] = path;
      forks[fork_count++].pc = other;
    }
    if ((event != ST_PATH_GOES_ON && event != ST_PATH_FORKS) || ++path.length > MAX_PATH_LENGTH) {
      if (fork_count == 0)
        break;
      path = forks[--fork_count];
    }
  }
  return (st_code_exit){ST_RULE_UNKNOWN, doubtful};
}
