#include "export/firefox_tables.h"

#include "core/macros.h"
#include "export/category.h"
#include "export/outline.h"

#include <string.h>

enum { RESOURCE_LIBRARY = 1, MOST_INLINE_DEPTH = 255 };

static const st_firefox_frame *frame_at(const st_firefox_tables *t, size_t index) {
  return (const void *)t->frames.list.items[index].bytes;
}

static bool add_stack(st_firefox_tables *t, uint32_t caller, const st_firefox_frame *frame) {
  uint32_t index = st_pool_intern(&t->frames, frame, sizeof *frame);
  return index != ST_ABSENT && ST_PUSH(&t->stacks, (st_firefox_stack){caller, index});
}

// `plain` has, for each location, 1 + its frame where it is not inlined, or 0.
static bool copy_stack(st_firefox_tables *t, stacktick_stack stack, uint32_t *plain) {
  if (plain[stack.location])
    return ST_PUSH(&t->stacks, (st_firefox_stack){stack.caller, plain[stack.location] - 1});
  const stacktick_location *location = &t->profile->locations[stack.location];
  st_firefox_frame frame = {stack.location, t->profile->functions[location->function].language,
                            .host = location->function};
  if (location->inlined && stack.caller != STACKTICK_NO_INDEX) {
    const st_firefox_frame *caller = frame_at(t, t->stacks.items[stack.caller].frame);
    frame.inline_depth = ST_MIN(caller->inline_depth + 1, MOST_INLINE_DEPTH);
    frame.host = caller->host;
  }
  if (!add_stack(t, stack.caller, &frame))
    return false;
  plain[stack.location] = location->inlined ? 0 : t->stacks.items[t->stacks.count - 1].frame + 1;
  return true;
}

static bool copy_stacks(st_firefox_tables *t) {
  uint32_t *plain = st_table(t->profile->location_count, sizeof *plain);
  bool done = plain;
  for (size_t i = 0; done && i < t->profile->stack_count; i++)
    done = copy_stack(t, t->profile->stacks[i], plain);
  free(plain);
  return done;
}

static bool categorize_samples(st_firefox_tables *t) {
  st_map copies = {0};
  uint8_t *languages = st_list_languages(t->profile);
  bool done = languages;
  for (size_t i = 0; done && i < t->profile->sample_count; i++) {
    uint32_t stack = t->stack_of_sample[i] = t->profile->samples[i].stack;
    unsigned category = st_category_at(t->profile, languages, i);
    if (category == languages[stack])
      continue;
    t->stack_of_sample[i] = st_map_intern(&copies, st_pair(stack, category), t->stacks.count);
    if (t->stack_of_sample[i] >= t->stacks.count) {
      st_firefox_stack original = t->stacks.items[stack];
      st_firefox_frame frame = *frame_at(t, original.frame);
      frame.category = category;
      done = t->stack_of_sample[i] != ST_ABSENT && add_stack(t, original.caller, &frame);
    }
  }
  st_map_deinit(&copies);
  free(languages);
  return done;
}

bool st_firefox_tables_init(st_firefox_tables *t, const stacktick_profile *profile) {
  *t = (st_firefox_tables){
      .profile = profile,
      .stack_of_sample = st_table(profile->sample_count, sizeof(uint32_t)),
      .module_of_function = st_table(profile->function_count, sizeof(uint32_t)),
      .file_of_function = st_table(profile->function_count, sizeof(uint32_t)),
  };
  if (!t->stack_of_sample || !t->module_of_function || !t->file_of_function)
    return false;
  for (size_t i = 0; i < profile->function_count; i++) {
    const char *module = profile->functions[i].module, *file = profile->functions[i].file;
    t->module_of_function[i] = st_pool_intern(&t->modules, module, strlen(module));
    t->file_of_function[i] = st_pool_intern(&t->files, file, strlen(file));
    if (t->module_of_function[i] == ST_ABSENT || t->file_of_function[i] == ST_ABSENT)
      return false;
  }
  return ST_RESERVE(&t->stacks, profile->stack_count + 1) && copy_stacks(t) &&
         categorize_samples(t);
}

void st_firefox_tables_deinit(st_firefox_tables *t) {
  st_pool_deinit(&t->frames);
  st_pool_deinit(&t->modules);
  st_pool_deinit(&t->files);
  ST_FREE(&t->stacks);
  free(t->stack_of_sample);
  free(t->module_of_function);
  free(t->file_of_function);
}

static void put_if(st_output *out, bool known, uint32_t number) {
  if (known)
    st_put_number(out, number);
  else
    st_put_text(out, "null");
}

static void put_unless_zero(st_output *out, uint32_t number) { put_if(out, number, number); }

static void put_constant(st_output *out, const char *name, size_t count, const char *json) {
  ST_COLUMN(out, name, count, st_put_text(out, json));
}

static void put_stacks(st_output *out, const st_firefox_tables *t) {
  const st_firefox_stack *stacks = t->stacks.items;
  size_t count = t->stacks.count;
  st_json(out, "'stackTable':{");
  ST_COLUMN(out, "prefix", count,
            put_if(out, stacks[i].caller != STACKTICK_NO_INDEX, stacks[i].caller));
  ST_COLUMN(out, "frame", count, st_put_number(out, stacks[i].frame));
  st_json(out, "'length':%zu},", count);
}

static void put_frames(st_output *out, const st_firefox_tables *t) {
  const stacktick_location *locations = t->profile->locations;
  size_t count = t->frames.list.count;
  st_json(out, "'frameTable':{");
  ST_COLUMN(out, "func", count, st_put_number(out, locations[frame_at(t, i)->location].function));
  ST_COLUMN(out, "category", count, st_put_number(out, frame_at(t, i)->category));
  ST_COLUMN(out, "subcategory", count,
            st_put_number(out, locations[frame_at(t, i)->location].tier));
  ST_COLUMN(out, "line", count,
            put_unless_zero(out, st_own_line(t->profile, frame_at(t, i)->location)));
  ST_COLUMN(out, "column", count, put_unless_zero(out, locations[frame_at(t, i)->location].column));
  ST_COLUMN(out, "inlineDepth", count, st_put_number(out, frame_at(t, i)->inline_depth));
  ST_COLUMN(out, "nativeSymbol", count,
            put_if(out, frame_at(t, i)->inline_depth, frame_at(t, i)->host));
  put_constant(out, "address", count, "-1");
  put_constant(out, "innerWindowID", count, "0");
  put_constant(out, "originalLocation", count, "null");
  st_json(out, "'length':%zu},", count);
}

static void put_functions(st_output *out, const st_firefox_tables *t) {
  const stacktick_function *functions = t->profile->functions;
  size_t count = t->profile->function_count;
  st_json(out, "'funcTable':{");
  ST_COLUMN(out, "name", count, st_put_number(out, i));
  // "JS" is what its filter and its source view call any managed language.
  ST_COLUMN(out, "isJS", count,
            st_put_text(out, functions[i].language > STACKTICK_LANGUAGE_OTHER ? "true" : "false"));
  ST_COLUMN(out, "resource", count,
            st_json(out, "%d", *functions[i].module ? (int)t->module_of_function[i] : -1));
  ST_COLUMN(out, "source", count, put_if(out, *functions[i].file, t->file_of_function[i]));
  ST_COLUMN(out, "lineNumber", count, put_unless_zero(out, functions[i].line));
  ST_COLUMN(out, "columnNumber", count, put_unless_zero(out, functions[i].column));
  put_constant(out, "relevantForJS", count, "false");
  put_constant(out, "originalLocation", count, "null");
  st_json(out, "'length':%zu},", count);

  // Only there to say what a frame is inlined into.
  st_json(out, "'nativeSymbols':{");
  ST_COLUMN(out, "name", count, st_put_number(out, i));
  ST_COLUMN(out, "libIndex", count, st_put_number(out, t->module_of_function[i]));
  put_constant(out, "address", count, "0");
  put_constant(out, "functionSize", count, "null");
  st_json(out, "'length':%zu},", count);
}

// The strings are the functions' names, then the modules' and then the files'.
static void put_strings(st_output *out, const st_firefox_tables *t) {
  size_t functions = t->profile->function_count;
  size_t modules = t->modules.list.count, files = t->files.list.count;
  st_json(out, "'resourceTable':{");
  ST_COLUMN(out, "lib", modules, st_put_number(out, i));
  ST_COLUMN(out, "name", modules, st_put_number(out, functions + i));
  ST_COLUMN(out, "type", modules, st_put_number(out, RESOURCE_LIBRARY));
  put_constant(out, "host", modules, "null");
  st_json(out, "'length':%zu},'sources':{", modules);
  ST_COLUMN(out, "filename", files, st_put_number(out, functions + modules + i));
  put_constant(out, "id", files, "null");
  put_constant(out, "startLine", files, "1");
  put_constant(out, "startColumn", files, "1");
  put_constant(out, "sourceMapURL", files, "null");
  put_constant(out, "content", files, "null");
  st_json(out, "'length':%zu},\n'stringArray':[", files);
  for (size_t i = 0; i < functions; i++)
    st_json(out, "%s,", t->profile->functions[i].name);
  for (size_t i = 0; i < modules; i++)
    st_json(out, "%s,", basename(t->modules.list.items[i].bytes));
  for (size_t i = 0; i < files; i++)
    st_json(out, "%s,", t->files.list.items[i].bytes);
  st_json(out, "'']");
}

static void put_library(st_output *out, const char *path, const char *architecture) {
  st_json(out,
          "{'name':%s,'debugName':%s,'path':%s,'debugPath':%s,'arch':%s,'breakpadId':'',"
          "'codeId':null}",
          basename(path), basename(path), path, path, architecture);
}

void st_firefox_put_tables(st_output *out, const st_firefox_tables *t) {
  ST_COLUMN(out, "libs", t->modules.list.count,
            put_library(out, t->modules.list.items[i].bytes, t->profile->architecture));
  st_json(out, "'shared':{'sourceLocationTable':{'source':[],'line':[],'column':[],'length':0},");
  put_stacks(out, t);
  put_frames(out, t);
  put_functions(out, t);
  put_strings(out, t);
  st_put_char(out, '}');
}
