// The kernel withholds a setuid program's privileges if it starts while traced. A stop can fall in
// that moment, so such a program is made to start once more, before its first instruction.
#pragma once

#include "outside/machine.h"

// For a thread that has stopped as execve() succeeds. Returns whether it changed `registers`.
bool st_relaunch_if_deprived(int pid, struct user_regs_struct *registers);
