#pragma once

#include "dart/runtime.h"

// Its context is `dart`, which must outlive it.
stacktick_walker st_dart_walker(st_dart *dart);
