// Profiles written out by hand, and what they hold as text.
#pragma once

#include <stacktick/profile.h>

// Each line is frames joined by ';', then options, all separated by spaces:
//   a frame is [+]NAME[@FILE][#MODULE][:LINE[:COLUMN]], with + for an inlined call. A FILE that
//     ends in .py or .js gives the language, a NAME with "+0x" is unnamed, and "loop" dispatches.
//     LINE is also where the function begins if NAME begins with ( or <, or has = before it.
//   xN repeats the sample. Each weighs 1 ms, and a thread's follow each other from time 0.
//   tN is the thread, from 0: "thread-N", with id 100 + N. Those from 5 on are in a second process,
//     and 9 is polled.
//   vmN, system, waitN (a system call's number), heldN (by that thread), collecting.
// A profile with a wait is a wall-clock one. The caller destroys it.
stacktick_profile *sketch(const char *lines);

// These return text that the caller frees. Every field of every sample, with no index, in order:
char *spell_samples(const stacktick_profile *profile);
char *spell_folded(const stacktick_profile *profile);

void assert_folded(const stacktick_profile *profile, const char *expected);
