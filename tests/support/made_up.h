// Seeded profiles of any size, with unequal weights, idle gaps, inlining, recursion and awkward
// names.
#pragma once

#include <stacktick/profile.h>

typedef struct made_up_shape {
  uint64_t seed;
  size_t samples, stacks;
  size_t depth; // stacks are within a dozen frames of it
  size_t threads;
  size_t processes; // which the threads are dealt to; 0 is one
} made_up_shape;

// The caller destroys the profile. NULL if memory runs out.
stacktick_profile *made_up_profile(made_up_shape shape);
