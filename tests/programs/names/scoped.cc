#include "probe.h"

namespace shapes {
template <typename T> struct Box {
  static INLINED void open(probe_function *probe, int call_line) {
    PROBE("shapes::Box::open", call_line);
  }
  OUTLINED void operator<<(probe_function *probe) const { PROBE("shapes::Box::operator<<", 0); }
};

// GCC gives what is in here no linkage names.
namespace {
struct Hidden {
  template <typename T> static void peek(probe_function *probe, int call_line);
};

template <typename T> INLINED void Hidden::peek(probe_function *probe, int call_line) {
  PROBE("shapes::(anonymous namespace)::Hidden::peek", call_line);
}
} // namespace
} // namespace shapes

void visit(probe_function *probe) {
  using namespace shapes;
  Box<int>::open(probe, __LINE__);
  Box<Hidden>::open(probe, __LINE__);
  void (*volatile outlined)(probe_function *, int) = Box<Box<char>>::open;
  outlined(probe, 0);
  Box<long>() << probe;
  Hidden::peek<int>(probe, __LINE__);
  outlined = Hidden::peek<Box<int>>;
  outlined(probe, 0);
  PROBE("visit", 0);
}
