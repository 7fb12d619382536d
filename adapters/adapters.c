#include "adapters.h"

extern const stacktick_adapter st_hotspot_adapter;

const stacktick_adapter *const st_adapters[] = {
    &st_hotspot_adapter,
    NULL,
};
