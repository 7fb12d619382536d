// Folded stacks: one line for each distinct run of function names, with whole microseconds.
#include <string.h>

#include "base/failure.h"
#include "base/pool.h"
#include "core/macros.h"
#include "export/export.h"
#include "export/output.h"
#include "profile/utf8.h"

typedef struct name_node {
  uint32_t caller, name;
  uint64_t weight_ns;
} name_node;

typedef struct folding {
  st_pool names;
  ST_VECTOR(char) text;
  uint32_t *name_of_function, *node_of_stack, *path;
  name_node *nodes; // each at the index of its first stack
  st_map nodes_by_content;
} folding;

// The format has no escapes, so a name loses its own separators and control characters.
static uint32_t add_name(folding *job, const char *name) {
  name = *name ? name : "[unknown]";
  const char *end = name + strlen(name);
  if (!ST_RESERVE(&job->text, end - name) || !job->text.items)
    return ST_ABSENT;
  char *out = job->text.items;
  while (name < end) {
    const char *start = name;
    uint32_t character = st_utf8_next(&name, end);
    if (character == ';' || st_is_control(character))
      *out++ = character == ';' ? ':' : ' ';
    else
      out = mempcpy(out, start, (size_t)(name - start));
  }
  return st_pool_intern(&job->names, job->text.items, (size_t)(out - job->text.items));
}

static bool merge_by_name(folding *job, const stacktick_profile *profile) {
  for (size_t i = 0; i < profile->function_count; i++)
    if ((job->name_of_function[i] = add_name(job, profile->functions[i].name)) == ST_ABSENT)
      return false;
  for (size_t i = 0; i < profile->stack_count; i++) {
    stacktick_stack stack = profile->stacks[i];
    name_node node = {stack.caller == STACKTICK_NO_INDEX ? stack.caller
                                                         : job->node_of_stack[stack.caller],
                      job->name_of_function[profile->locations[stack.location].function]};
    uint32_t index = st_map_intern(&job->nodes_by_content, st_pair(node.caller, node.name), i);
    if (index == ST_ABSENT)
      return false;
    job->nodes[index] = node;
    job->node_of_stack[i] = index;
  }
  for (size_t i = 0; i < profile->sample_count; i++)
    job->nodes[job->node_of_stack[profile->samples[i].stack]].weight_ns +=
        profile->samples[i].weight_ns;
  return true;
}

static void write_line(folding *job, uint32_t node, uint64_t microseconds, st_output *out) {
  size_t depth = 0;
  for (; node != STACKTICK_NO_INDEX; node = job->nodes[node].caller)
    job->path[depth++] = job->nodes[node].name;
  while (depth--) {
    const st_pool_item *name = &job->names.list.items[job->path[depth]];
    st_put_bytes(out, name->bytes, name->size);
    st_put_char(out, depth ? ';' : ' ');
  }
  st_put_number(out, microseconds);
  st_put_char(out, '\n');
}

stacktick_error st_export_folded(const st_export *job, stacktick_failure *failure) {
  size_t count = job->profile->stack_count;
  folding folded = {.name_of_function = calloc(job->profile->function_count + 1, sizeof(uint32_t)),
                    .node_of_stack = calloc(count + 1, sizeof(uint32_t)),
                    .path = calloc(count + 1, sizeof(uint32_t)),
                    .nodes = calloc(count + 1, sizeof(name_node))};
  st_output out = {job->out};
  bool merged = folded.name_of_function && folded.node_of_stack && folded.path && folded.nodes &&
                merge_by_name(&folded, job->profile);
  for (uint32_t i = 0; merged && i < count && !ferror(job->out); i++) {
    uint64_t microseconds = (folded.nodes[i].weight_ns + ST_MICROSECOND / 2) / ST_MICROSECOND;
    if (microseconds)
      write_line(&folded, i, microseconds, &out);
  }
  st_output_flush(&out);
  st_pool_deinit(&folded.names);
  st_map_deinit(&folded.nodes_by_content);
  ST_FREE(&folded.text);
  free(folded.name_of_function);
  free(folded.node_of_stack);
  free(folded.path);
  free(folded.nodes);
  return merged ? STACKTICK_OK : st_fail_no_memory(failure);
}
