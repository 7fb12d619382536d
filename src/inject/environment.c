#include "inject/environment.h"

#include <alloca.h>
#include <string.h>
#include <sys/shm.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD"

char **st_environment_find(char *const *environment, const char *name) {
  char **found = NULL;
  for (size_t length = strlen(name); environment && *environment; environment++)
    if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
      found = (char **)environment;
  return found;
}

bool st_injection_possible(const st_injection *injection) {
  struct shmid_ds segment;
  return access(injection->agent, R_OK) == 0 && shmctl(injection->segment, IPC_STAT, &segment) == 0;
}

int st_environment_inject(const st_injection *injection, char *const *environment,
                          int (*launch)(void *context, char *const *environment), void *context) {
  // That is a recorder within the recording, starting a program of its own.
  if (st_environment_find(environment, ST_SESSION_VARIABLE))
    return launch(context, environment);

  // The program's own libraries stay first: some, such as ASan's, insist on it.
  char **theirs = st_environment_find(environment, PRELOAD);
  const char *before = theirs ? *theirs : PRELOAD;
  char *preload = alloca(strlen(before) + 1 + strlen(injection->agent) + 1);
  stpcpy(stpcpy(stpcpy(preload, before), theirs ? ":" : "="), injection->agent);

  size_t count = 0;
  while (environment && environment[count])
    count++;
  char **copy = alloca((count + 3) * sizeof *copy), **end = copy;
  *end++ = (char *)injection->variable;
  if (!theirs)
    *end++ = preload;
  for (size_t i = 0; i < count; i++)
    *end++ = &environment[i] == theirs ? preload : environment[i];
  *end = NULL;
  return launch(context, copy);
}

// The start moves rather than the end, since some runtimes expect the auxiliary vector after it.
static void remove_entry(char **entry) {
  memmove(environ + 1, environ, (size_t)(entry - environ) * sizeof *environ);
  environ++;
}

const char *st_environment_restore(void) {
  char **session = st_environment_find(environ, ST_SESSION_VARIABLE);
  if (!session)
    return NULL;
  const char *value = *session + sizeof ST_SESSION_VARIABLE;
  remove_entry(session);
  char **preload = st_environment_find(environ, PRELOAD);
  char *ours = preload ? strrchr(*preload, ':') : NULL;
  if (ours)
    *ours = '\0';
  else if (preload)
    remove_entry(preload);
  return value;
}
