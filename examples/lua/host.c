// Runs a Lua script and saves its profile: lua_host PROFILE SCRIPT.lua [ARGUMENT...]
#include <lauxlib.h>
#include <lualib.h>
#include <stacktick/profiler.h>
#include <stdlib.h>

#include "profiling.h"

stacktick_vm *lua_vm;
stacktick_thread *lua_thread;
static stacktick_profiler *profiler;
static const char *profile_path;

#define WHILE_COLLECTING(name, parameters, arguments)                                              \
  void __real_##name parameters, __wrap_##name parameters;                                         \
  void __wrap_##name parameters {                                                                  \
    stacktick_state outer = stacktick_state_enter(lua_thread, STACKTICK_STATE_COLLECTING);         \
    __real_##name arguments;                                                                       \
    stacktick_state_leave(lua_thread, outer);                                                      \
  }

WHILE_COLLECTING(luaC_step, (lua_State * L), (L))
WHILE_COLLECTING(luaC_fullgc, (lua_State * L, int emergency), (L, emergency))

static bool run_script(char **words, int count) {
  lua_State *L = luaL_newstate();
  if (!L)
    return fputs("out of memory\n", stderr), false;
  luaL_openlibs(L);
  lua_newtable(L);
  for (int i = 0; i < count; i++) {
    lua_pushstring(L, words[i]);
    lua_rawseti(L, -2, i);
  }
  lua_setglobal(L, "arg");
  bool failed = luaL_dofile(L, words[0]);
  if (failed)
    fprintf(stderr, "%s\n", luaL_tolstring(L, -1, NULL));
  lua_close(L);
  return !failed;
}

// At exit, since a script may end with os.exit().
static void save_profile(void) {
  stacktick_failure failure;
  stacktick_error error = stacktick_profiler_save(profiler, "lua", profile_path, &failure);
  stacktick_profiler_destroy(profiler);
  if (error) {
    fprintf(stderr, "%s\n", failure.message);
    fflush(NULL);
    _Exit(1);
  }
}

int main(int argc, char **argv) {
  if (argc < 3)
    return fputs("usage: lua_host PROFILE SCRIPT.lua [ARGUMENT...]\n", stderr), 2;
  // Lua's collector moves neither calls nor code.
  stacktick_vm_options options = {sizeof options, lua_walker, .walk_while_collecting = true};
  if (stacktick_vm_create(&options, &lua_vm) || stacktick_thread_attach(&lua_thread))
    return fputs("out of memory\n", stderr), 1;
  stacktick_failure failure;
  if (stacktick_profiler_create(NULL, &profiler, &failure) ||
      stacktick_profiler_start(profiler, "lua", &failure))
    return fprintf(stderr, "%s\n", failure.message), 1;
  profile_path = argv[1];
  atexit(save_profile);

  stacktick_thread outer = stacktick_vm_enter(lua_thread, lua_vm, NULL);
  bool succeeded = run_script(argv + 2, argc - 2);
  stacktick_vm_leave(lua_thread, outer);
  return !succeeded;
}
