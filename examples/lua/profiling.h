// What joins Lua to stacktick. A function named __wrap_NAME stands in for Lua's own NAME, and calls
// it as __real_NAME.
#pragma once

#include <stacktick/stacktick.h>

extern stacktick_vm *lua_vm;
extern stacktick_thread *lua_thread;
extern const stacktick_walker lua_walker;
