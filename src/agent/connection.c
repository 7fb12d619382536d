#include "agent/connection.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>

static uint32_t ring_count;

st_session *st_connection_attach(const char *address) {
  char *rest;
  int id = (int)strtoul(address, &rest, 16);
  struct shmid_ds segment;
  if (*rest != ':' || shmctl(id, IPC_STAT, &segment) || segment.shm_segsz <= ST_SESSION_HEADER_SIZE)
    return NULL;
  st_session *session = shmat(id, NULL, 0);
  if (session == MAP_FAILED)
    return NULL;
  // In another IPC namespace, the id can be someone else's.
  if (session->token != strtoull(rest + 1, NULL, 16) || session->bell.closed) {
    shmdt(session);
    return NULL;
  }
  ring_count = session->ring_count;
  munmap((char *)session + ST_SESSION_HEADER_SIZE, segment.shm_segsz - ST_SESSION_HEADER_SIZE);
  madvise(session, ST_SESSION_HEADER_SIZE, MADV_DONTDUMP);
  return session;
}

bool st_connection_claim_ring(st_session *session, int pid, st_channel *channel) {
  int index = st_session_claim(session, ring_count, pid);
  if (index < 0)
    return false;
  // With an old size of 0, this maps the same segment once more.
  size_t offset = st_session_ring_offset((size_t)index);
  char *segment = mremap(session, 0, offset + ST_RING_SIZE, MREMAP_MAYMOVE);
  if (segment == MAP_FAILED)
    return false;
  munmap(segment, offset);
  madvise(segment + offset, ST_RING_SIZE, MADV_DONTFORK);
  *channel = st_channel_over(segment + offset, ST_RING_SIZE, &session->bell);
  return true;
}
