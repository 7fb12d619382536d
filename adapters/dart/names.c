#include "dart/names.h"

#include <string.h>

enum {
  STRING_LENGTH = 8,
  STRING_DATA = 16,
  CLASS_NAME = 8,
  PATCH_CLASS_WRAPPED = 8,
  FUNCTION_NAME = 24,
  FUNCTION_OWNER = 32,
  FUNCTION_DATA = 48,
  CLOSURE_DATA_PARENT = 16,
  SCRIPT_URL = 8,
  SCRIPT_RESOLVED_URL = 16
};

enum { LONGEST_NAME = 256, LONGEST_URL = 1024, DEEPEST_CLOSURE = 8 };

// Class ids of strings vary, so a string is known by a size that fits its length. Dart's
// identifiers and URIs are ASCII, so a byte a character is all that is needed.
static bool copy_string(st_dart_heap heap, st_dart_object string, char *buffer, size_t size) {
  st_text text = st_text_in(buffer, size);
  uintptr_t tagged_length = st_dart_field(heap, string, STRING_LENGTH), length = tagged_length / 2;
  size_t object_size = st_dart_size(heap, string);
  return length && !(tagged_length & 1) && length < 1 << 16 &&
         (object_size ? object_size == ((STRING_DATA + length + 15) & -16UL) : length > 224) &&
         st_text_add_units(&text, heap.reader, string - 1 + STRING_DATA, length, 1);
}

static bool skip(const char **text, const char *prefix) {
  size_t length = strlen(prefix);
  bool found = strncmp(*text, prefix, length) == 0;
  *text += found ? length : 0;
  return found;
}

static bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// Undoes the VM's spelling: `get:_size@1234` is `_size`, and `Extension|set#size` is
// `Extension.size=`.
static bool copy_name(st_dart_heap heap, st_dart_object string, char name[LONGEST_NAME]) {
  if (!copy_string(heap, string, name, LONGEST_NAME))
    return false;
  const char *from = name;
  char *to = name;
  bool setter = false;
  for (bool at_start = true; *from;) {
    if (at_start && (skip(&from, "get:") || skip(&from, "get#") || skip(&from, "init:")))
      continue;
    if (at_start && (skip(&from, "set:") || skip(&from, "set#"))) {
      setter = true;
    } else if (from[0] == '@' && is_digit(from[1])) {
      for (from++; is_digit(*from);)
        from++;
    } else {
      at_start = *from == '|' && to > name && to[-1] != '.' && from[1]; // but for `operator |`
      *to++ = (char)(at_start ? '.' : *from);
      from++;
    }
  }
  if (setter)
    *to++ = '=';
  *to = 0;
  return true;
}

static st_dart_object parent_of(st_dart_heap heap, st_dart_object function) {
  st_dart_object data = st_dart_field(heap, function, FUNCTION_DATA);
  if (st_dart_class_id(heap, data) != ST_DART_CLOSURE_DATA)
    return 0;
  st_dart_object parent = st_dart_field(heap, data, CLOSURE_DATA_PARENT);
  return st_dart_class_id(heap, parent) == ST_DART_FUNCTION ? parent : 0;
}

static bool is_tear_off(st_dart_heap heap, st_dart_object function) {
  st_dart_object parent = parent_of(heap, function);
  return parent && !parent_of(heap, parent) &&
         st_dart_field(heap, function, FUNCTION_NAME) == st_dart_field(heap, parent, FUNCTION_NAME);
}

bool st_dart_only_forwards(st_dart_heap heap, st_dart_object function) {
  char name[sizeof "dyn:"];
  return is_tear_off(heap, function) ||
         (copy_string(heap, st_dart_field(heap, function, FUNCTION_NAME), name, sizeof name) &&
          strcmp(name, "dyn:") == 0);
}

static bool add_member_name(st_dart_heap heap, st_dart_object function, st_text *text) {
  char class_name[LONGEST_NAME], name[LONGEST_NAME];
  st_dart_object owner = st_dart_field(heap, function, FUNCTION_OWNER);
  if (st_dart_class_id(heap, owner) == ST_DART_PATCH_CLASS)
    owner = st_dart_field(heap, owner, PATCH_CLASS_WRAPPED);
  if (st_dart_class_id(heap, owner) != ST_DART_CLASS ||
      !copy_name(heap, st_dart_field(heap, owner, CLASS_NAME), class_name) ||
      !copy_name(heap, st_dart_field(heap, function, FUNCTION_NAME), name))
    return false;
  const char *rest = name;
  if (skip(&rest, class_name) && skip(&rest, ".")) { // a constructor, `Class.` or `Class.named`
    st_text_add(text, "new ");
    st_text_add(text, *rest ? name : class_name);
    return true;
  }
  if (strcmp(class_name, "::") != 0) {            // the class of a library's top level
    const char *mixin = strrchr(class_name, '&'); // `_Class&Base&Mixin` has Mixin's methods
    st_text_add(text, mixin ? mixin + 1 : class_name);
    st_text_add(text, ".");
  }
  st_text_add(text, name);
  return true;
}

bool st_dart_add_function_name(st_dart_heap heap, st_dart_object function, st_text *text) {
  if (st_dart_class_id(heap, function) != ST_DART_FUNCTION)
    return false;
  if (is_tear_off(heap, function)) {
    bool named = add_member_name(heap, function, text);
    st_text_add(text, " (tear-off)");
    return named;
  }
  // Of closures nested deeper than the list is long, those in the middle are left out.
  st_dart_object closures[DEEPEST_CLOSURE], parent;
  size_t count = 0;
  for (size_t depth = 0; depth < 256 && (parent = parent_of(heap, function)); depth++) {
    if (count < DEEPEST_CLOSURE)
      closures[count++] = function;
    function = parent;
  }
  if (!add_member_name(heap, function, text))
    return false;
  while (count) {
    char name[LONGEST_NAME];
    if (!copy_name(heap, st_dart_field(heap, closures[--count], FUNCTION_NAME), name))
      return false;
    st_text_add(text, ".");
    st_text_add(text, name);
  }
  return true;
}

void st_dart_add_stub_name(st_dart_heap heap, st_dart_object owner, st_text *text) {
  char name[LONGEST_NAME];
  if (st_dart_class_id(heap, owner) == ST_DART_CLASS &&
      copy_name(heap, st_dart_field(heap, owner, CLASS_NAME), name)) {
    st_text_add(text, "[allocate ");
    st_text_add(text, name);
    st_text_add(text, "]");
  } else {
    st_text_add(text, "[Dart stub]");
  }
}

st_dart_object st_dart_script_of(st_dart_heap heap, st_dart_object function) {
  // Where a class keeps it depends on the version and on the build.
  st_dart_object owner = st_dart_field(heap, function, FUNCTION_OWNER);
  size_t size = st_dart_size(heap, owner);
  for (size_t offset = 16; offset < size && offset <= 96; offset += sizeof owner) {
    st_dart_object field = st_dart_field(heap, owner, offset);
    if (st_dart_class_id(heap, field) == ST_DART_SCRIPT)
      return field;
  }
  return 0;
}

static int hex_value(char digit) {
  const char *digits = "0123456789ABCDEF", *found = digit ? strchr(digits, digit) : NULL;
  return found ? (int)(found - digits) : -1;
}

static bool copy_path(st_dart_heap heap, st_dart_object url, char path[LONGEST_URL]) {
  const char *from = path;
  if (!copy_string(heap, url, path, LONGEST_URL) || !skip(&from, "file://"))
    return false;
  for (; *from; from++) {
    bool escaped = from[0] == '%' && hex_value(from[1]) >= 0 && hex_value(from[2]) >= 0;
    *path++ = (char)(escaped ? hex_value(from[1]) * 16 + hex_value(from[2]) : *from);
    from += escaped ? 2 : 0;
  }
  *path = 0;
  return true;
}

void st_dart_add_file(st_dart_heap heap, st_dart_object script, st_text *text) {
  char file[LONGEST_URL];
  st_dart_object url = st_dart_field(heap, script, SCRIPT_URL);
  if (copy_path(heap, st_dart_field(heap, script, SCRIPT_RESOLVED_URL), file) ||
      copy_path(heap, url, file) || copy_string(heap, url, file, sizeof file))
    st_text_add(text, file);
}
