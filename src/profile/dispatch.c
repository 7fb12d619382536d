#include "profile/dispatch.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/table.h"
#include "core/macros.h"

// CPython's functions that only pass a call on.
static const char *const python_plumbing[] = {"_PyEval_EvalFrame*",
                                              "_PyEval_Vector*",
                                              "PyEval_EvalCode*",
                                              "*PyObject_Vectorcall*",
                                              "*PyObject_Call*",
                                              "_PyObject_FastCall*",
                                              "_PyObject_MakeTpCall*",
                                              "*PyVectorcall_Call*",
                                              "_PyFunction_Vectorcall*",
                                              "method_vectorcall*",
                                              "cfunction_vectorcall*",
                                              "cfunction_call*",
                                              "vectorcall_method*",
                                              "vectorcall_unbound*",
                                              "object_vacall*",
                                              "do_call_core*",
                                              "slot_tp_call*",
                                              "slot_tp_init*",
                                              "type_call*",
                                              "gen_send_ex*",
                                              "_TAIL_CALL_*"};

// V8's bytecode handlers, and its builtins that only pass a call on.
static const char v8_prefix[] = "Builtins_";
static const char *const v8_plumbing[] = {
    "*Handler",          "Interpreter*",      "Baseline*", "Call_*",
    "CallFunction*",     "CallBound*",        "Construct", "Construct_*",
    "ConstructFunction", "JS*ConstructStub*", "CEntry_*",  "AdaptorWith*",
    "CallApiCallback*"};

static bool matches_any(const char *const *patterns, size_t count, const char *name) {
  for (size_t i = 0; i < count; i++)
    if (fnmatch(patterns[i], name, 0) == 0)
      return true;
  return false;
}

// A stripped interpreter's plumbing has no names to know it by, and tells a reader nothing.
static void mark_unnamed_plumbing(const stacktick_profile *profile, bool *dispatches) {
  const stacktick_function *end = profile->functions + profile->function_count;
  for (const stacktick_function *evaluator = profile->functions; evaluator < end; evaluator++) {
    if (strcmp(evaluator->name, "_PyEval_EvalFrameDefault") != 0)
      continue;
    for (size_t i = 0; i < profile->function_count; i++)
      dispatches[i] |= profile->functions[i].flags & STACKTICK_FUNCTION_UNNAMED &&
                       profile->functions[i].module == evaluator->module;
  }
}

static bool is_python_plumbing(const char *name) {
  return matches_any(python_plumbing, ST_COUNT(python_plumbing), name);
}

static bool is_v8_plumbing(const char *name) {
  return strncmp(name, v8_prefix, strlen(v8_prefix)) == 0 &&
         matches_any(v8_plumbing, ST_COUNT(v8_plumbing), name + strlen(v8_prefix));
}

bool st_find_dispatch(const stacktick_profile *profile, bool all_native, bool *folded) {
  bool has_python = false;
  for (size_t i = 0; i < profile->function_count; i++)
    has_python |= profile->functions[i].language == STACKTICK_LANGUAGE_PYTHON;
  bool *dispatches = st_table(profile->function_count + profile->stack_count, sizeof(bool));
  if (!dispatches)
    return false;
  for (size_t i = 0; i < profile->function_count; i++) {
    const stacktick_function *function = &profile->functions[i];
    dispatches[i] = (all_native && !st_is_managed(function)) ||
                    function->flags & STACKTICK_FUNCTION_DISPATCH ||
                    is_v8_plumbing(function->name) ||
                    (has_python && !st_is_managed(function) && is_python_plumbing(function->name));
  }
  if (has_python)
    mark_unnamed_plumbing(profile, dispatches);
  bool *holds_managed = dispatches + profile->function_count;
  bool any = memchr(dispatches, true, profile->function_count);
  for (size_t i = 0; any && i < profile->stack_count; i++) {
    uint32_t caller = profile->stacks[i].caller;
    uint32_t function = profile->locations[profile->stacks[i].location].function;
    bool below_managed = caller != STACKTICK_NO_INDEX && holds_managed[caller];
    folded[i] = below_managed && dispatches[function];
    holds_managed[i] = below_managed || st_is_managed(&profile->functions[function]);
  }
  free(dispatches);
  return true;
}
