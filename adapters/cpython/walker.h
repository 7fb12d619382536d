#pragma once

#include "cpython/runtime.h"

// Its context is `python`, which must outlive it.
stacktick_walker st_python_walker(st_python *python);
