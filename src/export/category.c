#include "export/category.h"

const char *const st_category_names[ST_CATEGORY_COUNT] = {
    [STACKTICK_LANGUAGE_NATIVE] = "Native",
    [STACKTICK_LANGUAGE_KERNEL] = "Kernel",
    [STACKTICK_LANGUAGE_OTHER] = "Other",
    [STACKTICK_LANGUAGE_JAVASCRIPT] = "JavaScript",
    [STACKTICK_LANGUAGE_WEBASSEMBLY] = "WebAssembly",
    [STACKTICK_LANGUAGE_JAVA] = "Java",
    [STACKTICK_LANGUAGE_DART] = "Dart",
    [STACKTICK_LANGUAGE_PYTHON] = "Python",
    [STACKTICK_LANGUAGE_LUA] = "Lua",
    [ST_CATEGORY_COLLECTING] = "Garbage collection",
    [ST_CATEGORY_COMPILING] = "Compilation",
    [ST_CATEGORY_WAITING] = "Waiting",
};

unsigned st_category_of(const stacktick_profile *profile, const stacktick_sample *sample) {
  if (sample->flags & STACKTICK_SAMPLE_WAITING)
    return ST_CATEGORY_WAITING;
  if (sample->state == STACKTICK_STATE_COLLECTING)
    return ST_CATEGORY_COLLECTING;
  if (sample->state == STACKTICK_STATE_COMPILING)
    return ST_CATEGORY_COMPILING;
  if (sample->flags & STACKTICK_SAMPLE_IN_KERNEL)
    return STACKTICK_LANGUAGE_KERNEL;
  uint32_t location = profile->stacks[sample->stack].location;
  return profile->functions[profile->locations[location].function].language;
}
