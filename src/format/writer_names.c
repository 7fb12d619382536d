// Names for sites, and the fingerprints of their source files.
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "format/source_file.h"
#include "format/writer_state.h"

// A source that is copied or unpacked along with its binary can be a moment newer.
#define CLOCK_SLACK_NS (10 * ST_MILLISECOND)

static uint32_t function_index(st_writer *writer, const stacktick_function *function) {
  uint32_t row[7];
  row[0] = st_writer_string(writer, function->name);
  row[1] = st_writer_string(writer, function->module);
  row[2] = st_writer_string(writer, function->file);
  row[3] = function->line;
  row[4] = function->column;
  row[5] = function->language;
  row[6] = function->flags;
  size_t known = writer->functions.list.count;
  uint32_t index = st_pool_intern(&writer->functions, row, sizeof row);
  if (st_writer_has_memory(writer, index != ST_ABSENT) && index == known) {
    st_writer_put(writer, ST_FIELD_FUNCTIONS,
                  st_step_encode(&writer->previous.function_name, row[0]));
    for (size_t i = 1; i < ST_COUNT(row); i++)
      st_writer_put(writer, ST_FIELD_FUNCTIONS, row[i]);
  }
  return index;
}

static void put_place(st_writer *writer, const st_place *place, bool inlined) {
  uint32_t function = function_index(writer, &place->function);
  uint64_t first_line = place->function.line;
  bool own_file =
      !place->file || (place->function.file && strcmp(place->file, place->function.file) == 0);
  st_writer_put(writer, ST_FIELD_SITES, st_step_encode(&writer->previous.site_function, function));
  st_writer_put(writer, ST_FIELD_SITES, own_file ? 0 : 1 + st_writer_string(writer, place->file));
  st_writer_put(writer, ST_FIELD_SITES, st_step_encode(&first_line, place->line));
  st_writer_put(writer, ST_FIELD_SITES, place->column);
  st_writer_put(writer, ST_FIELD_SITES, place->tier << 1 | inlined);
}

static void put_site(st_writer *writer, uint32_t index, const st_place *places, size_t count) {
  while (writer->sites.count <= index)
    if (!st_writer_has_memory(writer, ST_PUSH(&writer->sites, (st_written_site){0})))
      return;
  st_written_site site = {.frames = (uint16_t)count};
  st_writer_put(writer, ST_FIELD_SITES, st_step_encode(&writer->previous.site, index));
  st_writer_put(writer, ST_FIELD_SITES, count);
  for (size_t i = 0; i < count; i++) {
    put_place(writer, &places[i], places[i].inlined || i + 1 < count);
    if (places[i].function.flags & STACKTICK_FUNCTION_UNNAMED) {
      site.unnamed_frames++;
      site.innermost_unnamed |= i == 0;
      site.unnamed_module = st_writer_string(writer, places[i].function.module);
    }
  }
  writer->sites.items[index] = site;
}

void st_writer_source(st_writer *writer, const stacktick_source *source) {
  if (!st_writer_enter(writer))
    return;
  st_writer_put_string(writer, ST_FIELD_SOURCES, source->file);
  st_writer_put_string(writer, ST_FIELD_SOURCES, source->path);
  st_writer_put(writer, ST_FIELD_SOURCES, source->hash);
  st_writer_put(writer, ST_FIELD_SOURCES, source->doubtful);
  st_writer_leave(writer);
}

static bool is_first_sight(st_writer *writer, const char *file) {
  if (!st_writer_enter(writer))
    return false;
  uint32_t key = st_writer_string(writer, file);
  bool first = st_map_get(&writer->files_seen, key) == ST_ABSENT &&
               st_writer_has_memory(writer, st_map_set(&writer->files_seen, key, 0));
  st_writer_leave(writer);
  return first;
}

// A class file names its source below the root of its packages. Build tools agree where that is.
static bool find_source(const st_place *place, char *path, st_source_stamp *stamp) {
  static const char *const roots[] = {"src/main/java",   "src/test/java",  "src/main/kotlin",
                                      "src/test/kotlin", "src/main/scala", "src"};
  if (st_source_file_stamp(path, stamp))
    return true;
  char rooted[PATH_MAX];
  for (size_t i = 0; place->function.language == STACKTICK_LANGUAGE_JAVA && i < ST_COUNT(roots);
       i++)
    if (snprintf(rooted, sizeof rooted, "%s/%s", roots[i], path) < PATH_MAX &&
        st_source_file_stamp(rooted, stamp)) {
      memcpy(path, rooted, sizeof rooted);
      return true;
    }
  return false;
}

// A file that cannot be read has no fingerprint, which readers allow for.
static void fingerprint(st_writer *writer, const st_place *place) {
  const char *file = place->file ? place->file : place->function.file;
  char path[PATH_MAX], absolute[PATH_MAX];
  st_source_stamp stamp;
  if (!file || !*file || !place->line || !is_first_sight(writer, file) ||
      !st_source_file_path(file, path) || !find_source(place, path, &stamp))
    return;
  stacktick_source source = {.file = file,
                             .path = path[0] != '/' && realpath(path, absolute) ? absolute : path,
                             .hash = stamp.hash,
                             .doubtful =
                                 place->built_unix_ns &&
                                 stamp.modified_unix_ns > place->built_unix_ns + CLOCK_SLACK_NS};
  st_writer_source(writer, &source);
}

void st_writer_name_site(st_writer *writer, uint32_t site, const st_place *places, size_t count) {
  // Of an absurd chain, keep the outer end, which holds the real function.
  if (count > ST_MAX_PLACES) {
    places += count - ST_MAX_PLACES;
    count = ST_MAX_PLACES;
  }
  if (!count || !st_writer_enter(writer))
    return;
  put_site(writer, site, places, count);
  st_writer_leave(writer);
  for (size_t i = 0; i < count && !writer->sources_given; i++)
    fingerprint(writer, &places[i]);
}
