// Checks the outermost fields of a pprof file before protobuf-c sees it, since that library neither
// says where a message is damaged nor limits what it allocates.
#pragma once

#include "pprof.pb-c.h"
#include "profile/input.h"

// The caller frees the message with st_pprof__profile__free_unpacked().
stacktick_error st_pprof_unpack(const st_input *input, StPprof__Profile **message,
                                stacktick_failure *failure);
