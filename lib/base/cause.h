/* Why a build was not a plain hit: a reason from a fixed list, which is counted, and a sentence
 * for people. The reasons' names are stored and appear in JSON, so they never change. */
#ifndef CLCC_BASE_CAUSE_H
#define CLCC_BASE_CAUSE_H

#include "base/error.h"

enum reason {
    REASON_NONE,
    /* Hits. */
    REASON_REMOTE,
    REASON_PORTABLE,
    /* Misses. */
    REASON_ABSENT,
    REASON_DAMAGED,
    REASON_DISTRUSTED,
    REASON_REFUSED,
    REASON_FORCED,
    REASON_UPGRADE,
    REASON_PENDING,
    REASON_JOB_DROPPED,
    REASON_REBUILD,
    REASON_REMOTE_ERROR,
    REASON_REMOTE_REFUSED,
    REASON_REMOTE_PAUSED,
    /* Builds that cannot be given a key. */
    REASON_TIME_MACRO,
    REASON_COMPUTED_INCLUDE,
    REASON_UNREADABLE_INCLUDE,
    REASON_UNKNOWN_OPTION,
    REASON_LIMIT,
    REASON_UNKNOWN_DRIVER,
    REASON_ENVIRONMENT_CHANGED,
    REASON_MEMORY,
    /* Builds that have a key and are not served or not stored. */
    REASON_DISABLED,
    REASON_READ_ONLY,
    REASON_CANNOT_STORE,
    REASON_SOURCE_CHANGED,
    REASON_NO_BINARY,
    REASON_ARGUMENT_INFO,
    REASON_OTHER_DEVICE,
    /* Failures. */
    REASON_BUILD_ERROR,
    REASON_CRASH,
    REASON_TIMEOUT,
    REASON_CACHE_ONLY,
    REASON_NO_IL,
    REASON_NO_COMPILER,
    REASON_NOT_PORTABLE,
    REASON_COUNT
};

struct cause {
    enum reason reason;
    char text[MESSAGE_SIZE];
};

/* Each returns false, like fail(). */
bool because(struct cause *cause, enum reason reason, const char *format, ...) PRINTF_LIKE(3, 4);
bool because_memory(struct cause *cause);

/* Whether it is the remote's fault. */
static inline bool reason_blames_remote(enum reason reason)
{
    return reason >= REASON_REMOTE_ERROR && reason <= REASON_REMOTE_PAUSED;
}

/* "time-macro" and the like; "" for REASON_NONE. */
const char *reason_name(enum reason reason);
enum reason reason_named(const char *name);

struct cause cause_of(enum reason reason, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
