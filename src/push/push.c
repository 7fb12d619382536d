#include "push/push.h"

#include <inttypes.h>
#include <stacktick/stack.h>
#include <string.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/failure.h"
#include "base/map.h"
#include "core/futex.h"
#include "core/mix.h"
#include "push/bodies.h"
#include "push/curl.h"
#include "push/request.h"
#include "push/spool.h"
#include "record/thread.h"

enum { MOST_SPOOLED_FILES = 1000, MOST_SPOOLED_BYTES = 64 << 20 };
#define FIRST_BACK_OFF_NS ST_SECOND
#define LONGEST_BACK_OFF_NS (60 * ST_SECOND)
#define REFUSED_PAUSE_NS (300 * ST_SECOND)

struct st_pusher {
  st_push_options options;
  char name[ST_LABELS_TEXT_SIZE];
  st_spool spool;
  _Atomic uint64_t sent, refused, dropped;
  _Atomic uint32_t news; // grows when the spool does, and at the end
  _Atomic bool finishing, finished;

  // The sending thread's.
  pthread_t thread;
  st_client client;
  uint64_t random, back_off_ns, next_try_ns;
  uint64_t earliest_try_ns; // holds even for the last try
  st_map refusals_told;
  bool told_of_outage;
};

static void wake(st_pusher *pusher) {
  pusher->news++;
  st_futex_wake(&pusher->news);
}

static void count_dropped(st_pusher *pusher, uint64_t count, const char *why) {
  if (count && !atomic_fetch_add(&pusher->dropped, count))
    pusher->options.say("profiles are being dropped instead of pushed: %s", why);
}

static void spool_body(void *context, const stacktick_profile *part, const char *body,
                       size_t size) {
  st_pusher *pusher = context;
  char head[ST_LABELS_TEXT_SIZE + 128];
  snprintf(head, sizeof head,
           "%s\nfrom=%" PRIu64 "&until=%" PRIu64 "&format=pprof&spyName=stacktick\n", pusher->name,
           (uint64_t)(part->start_unix_ns / ST_SECOND),
           (uint64_t)((part->start_unix_ns + part->duration_ns) / ST_SECOND + 1));
  stacktick_failure failure;
  if (st_spool_add(&pusher->spool, part->start_unix_ns, head, body, size, &failure))
    count_dropped(pusher, 1, failure.message);
  wake(pusher);
}

void st_pusher_add(st_pusher *pusher, int fd, const char *name) {
  stacktick_profile *profile = NULL;
  stacktick_failure failure;
  if (stacktick_profile_read(fd, name, &profile, &failure) ||
      st_push_bodies(profile, spool_body, pusher, &failure))
    count_dropped(pusher, 1, failure.message);
  stacktick_profile_destroy(profile);
  count_dropped(pusher, st_spool_trim(&pusher->spool), "the spool is full, so its oldest go");
}

static void tell(st_pusher *pusher, const st_reply *reply) {
  const char *url = pusher->client.server.ingest_url;
  if (reply->verdict == ST_TRY_AGAIN) {
    if (!pusher->told_of_outage)
      pusher->options.say("cannot push to %s for now (%s). Profiles wait in %s", url, reply->reason,
                          pusher->spool.path);
    pusher->told_of_outage = true;
  } else if (reply->verdict != ST_ACCEPTED &&
             st_map_get(&pusher->refusals_told, (uint64_t)reply->status) == ST_ABSENT) {
    st_map_set(&pusher->refusals_told, (uint64_t)reply->status, 0);
    if (reply->verdict == ST_PROFILE_REFUSED)
      pusher->options.say("%s refused a profile, which is dropped (%s)", url, reply->reason);
    else
      pusher->options.say("cannot push to %s (%s). Check the URL, the credentials and --push-ca. "
                          "Profiles wait in %s",
                          url, reply->reason, pusher->spool.path);
  }
}

// Jitter keeps a fleet that lost its server at one moment from coming back at one.
static void schedule(st_pusher *pusher, const st_reply *reply) {
  uint64_t now = stacktick_now(), pause_ns = 0;
  if (reply->verdict == ST_TRY_AGAIN || reply->verdict == ST_SENDER_REFUSED) {
    pause_ns =
        ST_MAX(reply->retry_after_ns, reply->verdict == ST_SENDER_REFUSED ? REFUSED_PAUSE_NS : 0);
    pusher->back_off_ns =
        ST_MIN(ST_MAX(2 * pusher->back_off_ns, FIRST_BACK_OFF_NS), LONGEST_BACK_OFF_NS);
  } else {
    pusher->back_off_ns = 0;
    pusher->told_of_outage = false;
  }
  uint64_t half_ns = pusher->back_off_ns / 2;
  pusher->earliest_try_ns = now + pause_ns;
  pusher->next_try_ns =
      now + ST_MAX(pause_ns, half_ns) + st_random_below(&pusher->random, half_ns + 1);
}

// Returns false if there is nothing to send.
static bool send_oldest(st_pusher *pusher) {
  st_spooled request;
  if (!st_spool_take(&pusher->spool, &request))
    return false;
  st_reply reply = st_client_post(&pusher->client, request.bytes, request.size);
  st_spool_release(&pusher->spool, &request,
                   reply.verdict == ST_ACCEPTED || reply.verdict == ST_PROFILE_REFUSED);
  pusher->sent += reply.verdict == ST_ACCEPTED;
  pusher->refused += reply.verdict == ST_PROFILE_REFUSED;
  tell(pusher, &reply);
  schedule(pusher, &reply);
  return true;
}

static void *run(void *context) {
  st_pusher *pusher = context;
  for (uint32_t news; news = pusher->news, !pusher->finishing;) {
    uint64_t now = stacktick_now();
    if (now < pusher->next_try_ns)
      st_futex_wait(&pusher->news, news, pusher->next_try_ns - now);
    else if (!send_oldest(pusher))
      st_futex_wait(&pusher->news, news, LONGEST_BACK_OFF_NS);
  }
  while (stacktick_now() >= pusher->earliest_try_ns && !pusher->finished && send_oldest(pusher) &&
         !pusher->back_off_ns)
    continue;
  return NULL;
}

// One recorder's profiles must never go to another's server or account.
static uint64_t destination_of(const st_pusher *pusher) {
  const st_credentials *who = pusher->options.credentials;
  const char *parts[] = {pusher->client.server.ingest_url, who->tenant, who->user};
  uint64_t hash = 0;
  for (size_t i = 0; i < ST_COUNT(parts); i++)
    hash = XXH3_64bits_withSeed(parts[i], parts[i] ? strlen(parts[i]) : 0, hash);
  return hash;
}

static stacktick_error set_up(st_pusher *pusher, stacktick_failure *failure) {
  const st_push_options *options = &pusher->options;
  const st_credentials *who = options->credentials;
  stacktick_error error;
  if ((error = st_credentials_check(who, failure)) || (error = st_curl_load(failure)) ||
      (error = st_server_parse(&pusher->client.server, options->url,
                               who->user || who->token || who->token_file, failure)))
    return error;
  if (options->ca_file && access(options->ca_file, R_OK))
    return st_fail(failure, STACKTICK_IO, "cannot read %.400s: %m", options->ca_file);
  st_labels_spell(options->labels, pusher->name);
  snprintf(pusher->spool.path, sizeof pusher->spool.path, "%s.stacktick-spool-%016" PRIx64,
           options->folder, destination_of(pusher));
  return st_spool_open(&pusher->spool, failure);
}

stacktick_error st_pusher_create(const st_push_options *options, st_pusher **pusher,
                                 stacktick_failure *failure) {
  st_pusher *created = *pusher = malloc(sizeof *created);
  if (!created)
    return st_fail_no_memory(failure);
  *created =
      (st_pusher){.options = *options,
                  .spool = {.most_files = MOST_SPOOLED_FILES, .most_bytes = MOST_SPOOLED_BYTES},
                  .client = {.credentials = options->credentials, .ca_file = options->ca_file},
                  .random = stacktick_now()};
  stacktick_error error = set_up(created, failure);
  if (error) {
    free(created);
    *pusher = NULL;
  }
  return error;
}

bool st_pusher_start(st_pusher *pusher) {
  pusher->finished = !st_start_thread(&pusher->thread, "stacktick-push", run, pusher);
  return !pusher->finished;
}

// OpenSSL's exit handler frees what a request in flight is using. Being later, this runs first.
static void skip_exit_handlers(int status, void *unused) {
  (void)unused;
  fflush(NULL);
  _exit(status);
}

st_push_counts st_pusher_finish(st_pusher *pusher) {
  pusher->finishing = true;
  wake(pusher);
  struct timespec deadline = st_timespec(stacktick_now() + ST_PUSH_EXIT_SECONDS * ST_SECOND);
  if (!pusher->finished && pthread_clockjoin_np(pusher->thread, NULL, CLOCK_MONOTONIC, &deadline))
    on_exit(skip_exit_handlers, NULL);
  pusher->finished = true;
  return (st_push_counts){pusher->sent, pusher->refused, pusher->dropped,
                          st_spool_count(&pusher->spool)};
}

const char *st_pusher_spool(const st_pusher *pusher) { return pusher->spool.path; }
