#include "symbolize/demangle.h"

#include <setjmp.h>
#include <string.h>
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#include <libiberty/safe-ctype.h>

#include "core/macros.h"

// The C++ demangler's own limit refuses symbols of over 1,024 bytes, which templates often pass.
// Ours keeps its stack under 2 MB. A short symbol can also expand without end.
enum { MOST_SYMBOL_BYTES = 8192, MOST_EXPANDED_BYTES = 1 << 20 };

typedef struct text {
  ST_VECTOR(char) bytes;
  jmp_buf give_up; // the demanglers have no other way to be stopped
} text;

static void append(const char *bytes, size_t size, void *context) {
  text *out = context;
  if (out->bytes.count > MOST_EXPANDED_BYTES || !ST_RESERVE(&out->bytes, size + 1))
    longjmp(out->give_up, 1);
  memcpy(out->bytes.items + out->bytes.count, bytes, size);
  out->bytes.count += size;
  out->bytes.items[out->bytes.count] = '\0';
}

static bool starts_with(const char *string, const char *prefix) {
  return strncmp(string, prefix, strlen(prefix)) == 0;
}

static bool is_word(char c) { return ISALNUM(c) || c == '_' || c & 0x80; }

// The length of the operator's name at `at`, whose brackets are not a group; 0 if there is none.
static size_t operator_length(const char *at, char before) {
  static const char KEYWORD[] = "operator";
  static const char *const SIGNS[] = {
      "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "()", "<", ">", ","};
  if (*at != 'o' || is_word(before) || !starts_with(at, KEYWORD))
    return 0;
  for (size_t i = 0; i < ST_COUNT(SIGNS); i++)
    if (starts_with(at + strlen(KEYWORD), SIGNS[i]))
      return strlen(KEYWORD) + strlen(SIGNS[i]);
  return 0;
}

// Inside parentheses, angle brackets may be comparisons, so they do not count there.
static const char *skip_group(const char *at) {
  size_t angles = 0, others = 0;
  char before = '\0';
  do {
    size_t name = operator_length(at, before);
    if (name)
      at += name - 1;
    else if (*at == '(' || *at == '[')
      others++;
    else if (*at == ')' || *at == ']')
      others -= others > 0;
    else if (*at == '<' && !others)
      angles++;
    else if (*at == '>' && !others && before != '-')
      angles -= angles > 0;
    before = *at++;
  } while (*at && (angles || others));
  return at;
}

static const char *skip_qualifiers(const char *at) {
  static const char *const QUALIFIERS[] = {" const", " volatile", " &&", " &"};
  for (size_t i = 0; i < ST_COUNT(QUALIFIERS); i++)
    if (starts_with(at, QUALIFIERS[i]))
      at += strlen(QUALIFIERS[i]);
  return at;
}

// A bracket that follows a name opens its arguments. Any other is part of the name, as in
// `(anonymous namespace)` and Rust's `<Type as Trait>`.
static void simplify(char *name) {
  char *out = name;
  bool after_name = false;
  for (const char *at = name; *at;) {
    size_t sign = operator_length(at, out == name ? '\0' : out[-1]);
    if (sign) {
      memmove(out, at, sign);
      out += sign;
      at += sign;
      at += starts_with(at, " <");
      after_name = true;
    } else if (after_name && *at == '(') {
      at = skip_qualifiers(skip_group(at));
    } else if (after_name && (*at == '<' || starts_with(at, "[abi:"))) {
      at = skip_group(at);
    } else if (starts_with(at, "::<") && !starts_with(at, "::<impl ")) {
      at = skip_group(at + 2);
    } else {
      after_name = !strchr(" :,<([&", *at) || (after_name && *at == '&');
      *out++ = *at++;
    }
  }
  *out = '\0';
}

// Rust's newer symbols spell a method `<Type>::method`, and its older ones `Type::method`.
static char *unwrap_type(char *name) {
  char *end = name + 1;
  while (*name == '<' && (is_word(*end) || *end == ':'))
    end++;
  if (*name != '<' || *end != '>')
    return name;
  memmove(end, end + 1, strlen(end));
  return name + 1;
}

bool st_is_mangled(const char *symbol) {
  return starts_with(symbol, "_Z") || (starts_with(symbol, "_R") && ISUPPER(symbol[2]));
}

// Compilers add these to the parts and copies that they make of a function.
static void cut_suffixes(char *symbol) {
  static const char *const SUFFIXES[] = {".cold",      ".part",       ".isra",
                                         ".constprop", ".lto_priv",   ".llvm",
                                         ".__uniq",    ".localalias", ".specialized"};
  symbol[strcspn(symbol, "@")] = '\0';
  for (char *dot = symbol; *dot && (dot = strchr(dot + 1, '.'));)
    for (size_t i = 0; i < ST_COUNT(SUFFIXES); i++)
      if (starts_with(dot, SUFFIXES[i]) && !is_word(dot[strlen(SUFFIXES[i])]))
        *dot = '\0';
}

// Rust goes first, since its older symbols, which end in a hash, are also valid C++ ones.
static bool expand(const char *symbol, text *out) {
  if (setjmp(out->give_up))
    return false;
  if ((symbol[1] == 'R' || strstr(symbol, "17h")) &&
      rust_demangle_callback(symbol, DMGL_NO_OPTS, append, out))
    return true;
  out->bytes.count = 0;
  return strlen(symbol) <= MOST_SYMBOL_BYTES &&
         cplus_demangle_v3_callback(symbol, DMGL_VERBOSE | DMGL_NO_RECURSE_LIMIT, append, out);
}

const char *st_demangle(st_pool *pool, const char *symbol) {
  char *bare = strdup(symbol);
  if (!bare)
    return NULL;
  cut_suffixes(bare);
  text out = {0};
  char *name = bare;
  if (st_is_mangled(bare) && expand(bare, &out) && out.bytes.count) {
    simplify(out.bytes.items);
    name = unwrap_type(out.bytes.items);
  }
  const char *kept = st_pool_string(pool, *name ? name : symbol);
  ST_FREE(&out.bytes);
  free(bare);
  return kept;
}

const char *st_simplify_name(st_pool *pool, const char *name) {
  char *copy = strdup(name);
  if (!copy)
    return NULL;
  simplify(copy);
  const char *kept = st_pool_string(pool, copy);
  free(copy);
  return kept;
}
