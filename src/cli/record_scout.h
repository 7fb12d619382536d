// A small process beside the recorder, for two things that the recorder cannot find out itself.
//
// It tries the clock's perf event, which can take tens of milliseconds or be fatal under a seccomp
// filter, and keeps it open, so that the program's own open at once. And it shares the recorder's
// process group, so it can tell a signal for the whole group from one for the recorder alone.
#pragma once

#include "core/session.h"

// Call it with the signals of interest blocked. Returns a socket, whose closing ends the scout, or
// -1. The verdict arrives in `session->perf`.
int st_scout_start(st_session *session);

// Whether the scout has been sent `signal` too, since it was last asked.
bool st_scout_got_signal(int scout, int signal);
