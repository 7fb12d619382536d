#include "adapters.h"

const stacktick_adapter *const st_adapters[] = {
    NULL,
};
