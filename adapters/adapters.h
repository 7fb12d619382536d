#pragma once

#include <stacktick/adapter.h>

// Every adapter in this build, then NULL.
extern const stacktick_adapter *const st_adapters[];
