#include "adapters.h"

extern const stacktick_adapter st_cpython_adapter;
extern const stacktick_adapter st_dart_adapter;
extern const stacktick_adapter st_hotspot_adapter;
extern const stacktick_adapter st_v8_adapter;

const stacktick_adapter *const st_adapters[] = {
    &st_cpython_adapter, &st_dart_adapter, &st_hotspot_adapter, &st_v8_adapter, NULL,
};
