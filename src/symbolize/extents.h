// Where functions begin and end, by their unwind tables, which stripping leaves in place.
#pragma once

#include "symbolize/image.h"
#include "symbolize/ranges.h"

void st_extents_read(st_ranges *extents, const st_image *image);
