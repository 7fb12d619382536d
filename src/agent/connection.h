// Maps the parts of the recorder's session that this process uses.
#pragma once

#include "core/session.h"

// `address` is the value of ST_SESSION_VARIABLE. Returns the header, or NULL.
st_session *st_connection_attach(const char *address);

// Needs no permission, so it also works in a child that has changed its user or its root.
bool st_connection_claim_ring(st_session *session, int pid, st_channel *channel);
