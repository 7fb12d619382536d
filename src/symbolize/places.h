#pragma once

#include "base/place.h"
#include "base/vector.h"

// What one address is turned into, innermost first.
typedef ST_VECTOR(st_place) st_places;
