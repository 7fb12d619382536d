// The table that the Rust demangler tells letters and digits by. libiberty's own may be linked only
// under the LGPL, unlike the demanglers, and this one keeps it out.
#include <libiberty/safe-ctype.h>

enum {
  DIGIT = _sch_isprint | _sch_isdigit | _sch_isxdigit,
  LOWER = _sch_isprint | _sch_isidst | _sch_islower,
  UPPER = _sch_isprint | _sch_isidst | _sch_isupper,
  SIGN = _sch_isprint | _sch_ispunct
};

// Symbols have no spaces or control characters.
const unsigned short _sch_istable[256] = {
    ['!' ... '/'] = SIGN,
    ['0' ... '9'] = DIGIT,
    [':' ... '@'] = SIGN,
    ['A' ... 'F'] = UPPER | _sch_isxdigit,
    ['G' ... 'Z'] = UPPER,
    ['[' ... '^'] = SIGN,
    ['_'] = SIGN | _sch_isidst,
    ['`'] = SIGN,
    ['a' ... 'f'] = LOWER | _sch_isxdigit,
    ['g' ... 'z'] = LOWER,
    ['{' ... '~'] = SIGN,
};
