#include "cpython/runtime.h"

#include <stdio.h>
#include <string.h>

#include "common/bytes.h"

// Up to 3.12 nothing publishes the offsets. They hold for every 64-bit release of a version.
static const st_python_layout layout_3_11 = {
    .interpreters_head = 40,
    .interpreter = {.next = 0, .threads_head = 16},
    .thread =
        {.next = 8, .interp = 16, .thread_id = 152, .native_thread_id = 160, .current_frame = 56},
    .cframe = {.current_frame = 8, .previous = 16},
    .frame = {.previous = 48, .executable = 32, .instr_ptr = 56, .owner = 69, .is_entry = 68},
    .code = {.filename = 112,
             .qualname = 128,
             .linetable = 136,
             .firstlineno = 72,
             .co_code_adaptive = 184},
    .unicode = {.state = 32, .length = 16, .ascii_size = 48, .compact_size = 72, .kind_bit = 2},
    .ob_type = 8,
    .ob_size = 16,
    .ob_sval = 32};

static const st_python_layout layout_3_12 = {
    .interpreters_head = 40,
    .interpreter = {.next = 0, .threads_head = 72},
    .thread =
        {.next = 8, .interp = 16, .thread_id = 136, .native_thread_id = 144, .current_frame = 56},
    .cframe = {.current_frame = 0, .previous = 8},
    .frame = {.previous = 8, .executable = 0, .instr_ptr = 56, .owner = 70},
    .code = {.filename = 112,
             .qualname = 128,
             .linetable = 136,
             .firstlineno = 68,
             .co_code_adaptive = 192},
    .unicode = {.state = 32, .length = 16, .ascii_size = 40, .compact_size = 56, .kind_bit = 2},
    .ob_type = 8,
    .ob_size = 16,
    .ob_sval = 32};

// _Py_DebugOffsets, at the start of _PyRuntime, is a row of words whose sections grow from version
// to version. These are the indexes at which the sections, and one field that moved, begin.
typedef struct sections {
  uint8_t thread, thread_id, frame, code, object, bytes, unicode;
} sections;

static const sections sections_from_3_13[] = {
    {19, 24, 28, 34, 44, 64, 67},
    {22, 27, 31, 39, 50, 74, 77},
    {22, 30, 39, 47, 58, 86, 89},
};

enum { NEWEST_MINOR = 12 + sizeof sections_from_3_13 / sizeof(sections) };

static bool read_published_layout(stacktick_reader *reader, st_python *python) {
  uint64_t words[96];
  if (!stacktick_read(reader, python->runtime, words, sizeof words) ||
      memcmp(words, "xdebugpy", 8) != 0)
    return false;
  // A version from the future may have kept the newest arrangement; the checks tell.
  sections at =
      sections_from_3_13[(python->minor < NEWEST_MINOR ? python->minor : NEWEST_MINOR) - 13];
  const uint64_t *thread = words + at.thread, *frame = words + at.frame, *code = words + at.code,
                 *unicode = words + at.unicode;
  bool own_bytecode = words[2] && python->minor >= 14; // free-threaded
  python->layout =
      (st_python_layout){.interpreters_head = words[5],
                         .interpreter = {.next = words[8], .threads_head = words[9]},
                         .thread = {.next = thread[2],
                                    .interp = thread[3],
                                    .current_frame = thread[4],
                                    .thread_id = words[at.thread_id],
                                    .native_thread_id = words[at.thread_id + 1]},
                         .frame = {.previous = frame[1],
                                   .executable = frame[2],
                                   .instr_ptr = frame[3],
                                   .owner = frame[5],
                                   .tlbc_index = own_bytecode ? frame[7] : 0},
                         .code = {.filename = code[1],
                                  .qualname = code[3],
                                  .linetable = code[4],
                                  .firstlineno = code[5],
                                  .co_code_adaptive = code[9],
                                  .co_tlbc = own_bytecode ? code[10] : 0},
                         .unicode = {.state = unicode[1],
                                     .length = unicode[2],
                                     .ascii_size = unicode[3],
                                     .compact_size = unicode[3] + 2 * sizeof(uintptr_t),
                                     .kind_bit = own_bytecode ? 8 : 2},
                         .ob_type = words[at.object + 1],
                         .ob_size = words[at.bytes + 1],
                         .ob_sval = words[at.bytes + 2]};
  return true;
}

static bool all_below(const void *offsets, size_t size, uint32_t limit) {
  for (size_t i = 0; i < size / sizeof(uint32_t); i++)
    if (((const uint32_t *)offsets)[i] >= limit)
      return false;
  return true;
}

// Type objects state the size of their instances, after their own size and name.
static uintptr_t instance_size(stacktick_reader *reader, const st_python *python, uintptr_t type) {
  return st_peek(reader, type + python->layout.ob_size + 2 * sizeof(uintptr_t));
}

static bool layout_fits(stacktick_reader *reader, const st_python *python) {
  const st_python_layout *at = &python->layout;
  const uint32_t limit = ST_PYTHON_HEADER_LIMIT - sizeof(uintptr_t);
  return all_below(&at->thread, sizeof at->thread, limit) &&
         all_below(&at->code, sizeof at->code, limit) &&
         all_below(&at->unicode, sizeof at->unicode, limit) && at->ob_type < at->ob_size &&
         at->ob_size < at->code.firstlineno && at->code.linetable < at->code.co_code_adaptive &&
         at->thread.native_thread_id == at->thread.thread_id + sizeof(uintptr_t) &&
         at->frame.owner < limit && all_below(&at->frame, sizeof at->frame, at->frame.owner + 1) &&
         instance_size(reader, python, python->code_type) == at->code.co_code_adaptive &&
         instance_size(reader, python, python->bytes_type) == at->ob_sval + 1 &&
         instance_size(reader, python, python->unicode_type) ==
             at->unicode.compact_size + sizeof(uintptr_t);
}

static bool learn_layout(stacktick_reader *reader, st_python *python) {
  if (python->minor == 11 || python->minor == 12)
    python->layout = python->minor == 11 ? layout_3_11 : layout_3_12;
  else if (python->minor < 11 || !read_published_layout(reader, python))
    return false;
  return layout_fits(reader, python);
}

st_python_presence st_python_find(stacktick_target *target, st_python *python) {
  python->code_type = target->find_symbol(target, "PyCode_Type");
  if (!python->code_type)
    return ST_PYTHON_ABSENT;
  python->runtime = target->find_symbol(target, "_PyRuntime");
  python->unicode_type = target->find_symbol(target, "PyUnicode_Type");
  python->bytes_type = target->find_symbol(target, "PyBytes_Type");
  python->evaluator = target->find_symbol(target, "_PyEval_EvalFrameDefault");
  uintptr_t version_at = target->find_symbol(target, "Py_Version"); // new in 3.11
  uint32_t version = version_at ? st_peek32(target->reader, version_at) : 0;
  unsigned major = version >> 24, minor = version >> 16 & 0xff;
  python->minor = major == 3 ? minor : 0;
  if (python->runtime && python->evaluator && learn_layout(target->reader, python))
    return ST_PYTHON_READABLE;

  char line[200], name[32] = "before 3.11";
  if (version)
    snprintf(name, sizeof name, "%u.%u", major, minor);
  snprintf(line, sizeof line,
           "Python %s: only native frames are shown. Python functions need a standard build of "
           "CPython 3.11 to 3.%d.",
           name, NEWEST_MINOR);
  target->note(target, line);
  return ST_PYTHON_UNREADABLE;
}
