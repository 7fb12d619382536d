// Who we are to the server: from STACKTICK_PUSH_TOKEN, or STACKTICK_PUSH_USER with
// STACKTICK_PUSH_PASSWORD, and STACKTICK_PUSH_TENANT. Either secret may be in a file instead, which
// the same name with _FILE points to.
#pragma once

#include <stacktick/error.h>
#include <stdbool.h>

enum { ST_SECRET_SIZE = 8192 };

// Each is NULL unless it was set to something.
typedef struct st_credentials {
  char *token, *token_file, *password, *password_file, *user, *tenant;
  bool out_of_memory;
} st_credentials;

// Takes them out of the environment, and wipes them from the copy that /proc shows. Call it before
// any fork.
void st_credentials_take(st_credentials *credentials);

stacktick_error st_credentials_check(const st_credentials *credentials, stacktick_failure *failure);

// Gives the password if there is a user, or else the token, or else "". A file is read each time,
// so that it can be replaced while we run.
stacktick_error st_credentials_secret(const st_credentials *credentials,
                                      char secret[ST_SECRET_SIZE], stacktick_failure *failure);
