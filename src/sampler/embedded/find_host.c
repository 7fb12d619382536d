// Part of the library, but not of the agent.
#include <stacktick/adapter.h>
#include <string.h>

#include "capture/host.h"

// Ahead of the embedder's own constructors, which may already use the library.
__attribute__((constructor(101))) static void find_host(void) {
  void *address = stacktick_find_symbol(ST_HOST_ENTRY);
  st_host_entry *entry;
  memcpy(&entry, &address, sizeof entry);
  st_host = entry ? entry(STACKTICK_VERSION) : NULL;
}
