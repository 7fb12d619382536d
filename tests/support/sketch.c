#include "support/sketch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/macros.h"
#include "export/export.h"
#include "profile/builder.h"
#include "support/test.h"

enum { THREADS = 10, FIRST_ID = 100 };

// Cuts off and returns what follows the mark.
static char *cut_at(char *text, char mark) {
  char *rest = text ? strchr(text, mark) : NULL;
  if (rest)
    *rest++ = '\0';
  return rest;
}

static uint32_t number_in(const char *text) { return text ? (uint32_t)strtoul(text, NULL, 10) : 0; }

static uint32_t add_frame(st_builder *builder, uint32_t caller, char *text) {
  st_place place = {.inlined = *text == '+'};
  char *line = cut_at(text, ':');
  place.column = number_in(cut_at(line, ':'));
  place.line = number_in(line);
  place.function.module = cut_at(text, '#');
  place.function.file = cut_at(text, '@');
  place.function.name = text + place.inlined;
  if (strchr("(<", *text) || *text == '=') {
    place.function.name += *text == '=';
    place.function.line = place.line;
    place.function.column = place.column;
  }
  const char *file = place.function.file ? place.function.file : "";
  place.function.language = strstr(file, ".py")   ? STACKTICK_LANGUAGE_PYTHON
                            : strstr(file, ".js") ? STACKTICK_LANGUAGE_JAVASCRIPT
                                                  : STACKTICK_LANGUAGE_NATIVE;
  place.function.flags = (strstr(text, "+0x") ? STACKTICK_FUNCTION_UNNAMED : 0) |
                         (strcmp(text, "loop") == 0 ? STACKTICK_FUNCTION_DISPATCH : 0);
  return st_builder_stack(builder, caller, st_builder_place(builder, &place));
}

static uint32_t add_thread(st_builder *builder, uint32_t number) {
  char name[32];
  snprintf(name, sizeof name, "thread-%u", number);
  stacktick_process process =
      number < 5 ? (stacktick_process){10, "first"} : (stacktick_process){20, "second"};
  stacktick_profile_thread thread = {st_builder_process(builder, &process, 0),
                                     FIRST_ID + (int)number, name, number == 9};
  return st_builder_thread(builder, &thread);
}

static void add_line(st_builder *builder, char *line, uint64_t *clocks) {
  stacktick_sample sample = {.weight_ns = ST_MILLISECOND, .stack = STACKTICK_NO_INDEX};
  for (char *frames = strsep(&line, " "); frames;)
    sample.stack = add_frame(builder, sample.stack, strsep(&frames, ";"));
  uint32_t count = 1, thread = 0;
  while (line) {
    const char *option = strsep(&line, " ");
    uint32_t value = number_in(strpbrk(option, "0123456789"));
    count = *option == 'x' ? value : count;
    thread = *option == 't' ? value % THREADS : thread;
    sample.vm = *option == 'v' ? value : sample.vm;
    sample.system_call = *option == 'w' ? value + 1 : sample.system_call;
    sample.lock_holder = *option == 'h' ? FIRST_ID + (int)value : sample.lock_holder;
    sample.state = *option == 'c' ? STACKTICK_STATE_COLLECTING : sample.state;
    sample.flags |= *option == 's'   ? STACKTICK_SAMPLE_IN_KERNEL
                    : *option == 'w' ? STACKTICK_SAMPLE_WAITING
                                     : 0;
  }
  sample.thread = add_thread(builder, thread);
  for (; count; count--, clocks[thread] += ST_MILLISECOND) {
    sample.time_ns = clocks[thread];
    st_builder_sample(builder, &sample);
  }
}

stacktick_profile *sketch(const char *lines) {
  st_builder *builder = st_builder_create();
  char *copy = strdup(lines);
  uint64_t clocks[THREADS] = {0};
  for (char *rest = copy; rest && *rest;)
    add_line(builder, strsep(&rest, "\n"), clocks);
  free(copy);
  st_builder_end_part(builder, &(st_part){.command = "sketch",
                                          .architecture = "x86_64",
                                          .interval_ns = ST_MILLISECOND,
                                          .wall = strstr(lines, " wait")});
  stacktick_profile *profile;
  assert_int_equal(st_builder_finish(builder, &profile, NULL), STACKTICK_OK);
  return profile;
}

static void spell_stack(FILE *out, const stacktick_profile *profile, uint32_t stack) {
  for (; stack != STACKTICK_NO_INDEX; stack = profile->stacks[stack].caller) {
    const stacktick_location *at = &profile->locations[profile->stacks[stack].location];
    const stacktick_function *in = &profile->functions[at->function];
    fprintf(out, " <%s %s %s %u %u %d %u|%s %u %u %d %d>", in->name, in->module, in->file, in->line,
            in->column, in->language, in->flags, at->file, at->line, at->column, at->tier,
            at->inlined);
  }
}

char *spell_samples(const stacktick_profile *profile) {
  char *text;
  size_t size;
  FILE *out = open_memstream(&text, &size);
  for (size_t i = 0; i < profile->sample_count; i++) {
    const stacktick_sample *sample = &profile->samples[i];
    const stacktick_profile_thread *thread = &profile->threads[sample->thread];
    const stacktick_process *process = &profile->processes[thread->process];
    fprintf(out, "%llu %lu %u %d %u %u %u %u %s %d %d %s %s %d", sample->time_ns / ST_MICROSECOND,
            sample->weight_ns, sample->vm, sample->lock_holder, sample->system_call, sample->state,
            sample->end, sample->flags, thread->name, thread->id, thread->polled, process->name,
            process->command, process->pid);
    spell_stack(out, profile, sample->stack);
    fputc('\n', out);
  }
  fclose(out);
  return text;
}

char *spell_folded(const stacktick_profile *profile) {
  char *text;
  size_t size;
  FILE *out = open_memstream(&text, &size);
  assert_int_equal(st_export_folded(&(st_export){profile, out}, NULL), STACKTICK_OK);
  fclose(out);
  return text;
}

void assert_folded(const stacktick_profile *profile, const char *expected) {
  char *text = spell_folded(profile);
  assert_string_equal(text, expected);
  free(text);
}
