// libstacktick: stack samples, VM states, a map of generated code, and samplers.
// Profiles are in <stacktick/profiler.h>, which belongs to libstacktick-profile.
#ifndef STACKTICK_STACKTICK_H
#define STACKTICK_STACKTICK_H

#include <stacktick/code.h>
#include <stacktick/error.h>
#include <stacktick/sampler.h>
#include <stacktick/stack.h>
#include <stacktick/vm.h>
#include <stacktick/walker.h>

#endif
