#pragma once

#include "report/matching.h"

// Splits the matches that hold several anonymous functions of one file. An edit moves lines, so a
// function's partner is sought where the named functions around it have moved to. Those without one
// clear partner stay together. Returns false if memory runs out.
bool st_pair_namesakes(st_matching *matching, const stacktick_profile *const profiles[ST_SIDES]);
