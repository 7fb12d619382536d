#include "export/call_frame.h"

#include <string.h>

const stacktick_function st_root_function = {.name = "(root)", .module = "", .file = ""};
const stacktick_function st_idle_function = {.name = "(idle)", .module = "", .file = ""};

bool st_put_call_frame(st_output *out, st_pool *scripts, const stacktick_function *function) {
  // DevTools tells functions of one name apart by their script's id, never by its URL.
  const char *url = *function->file ? function->file : function->module;
  uint32_t script = st_pool_intern(scripts, url, strlen(url));
  st_json(out,
          "'callFrame':{'functionName':%s,'scriptId':'%u','url':%s,'lineNumber':%d,"
          "'columnNumber':%d}",
          function->name, *url ? script + 1 : 0, url, (int)(function->line - 1),
          (int)(function->column - 1));
  return script != ST_ABSENT;
}
