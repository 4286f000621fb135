/* What the processes of one cache share about its remote: whether it is being left alone, and what
 * is to be sent there. Only the tool talks to it. */
#ifndef CLCC_BUILD_REMOTE_H
#define CLCC_BUILD_REMOTE_H

#include <strings.h>

#include "build/cache.h"
#include "store/remote_state.h"

static inline bool remote_is_set(const struct cache *cache)
{
    return *cache->settings.value[SETTING_REMOTE].text != '\0';
}

static inline bool remote_is_s3(const char *url)
{
    return strncasecmp(url, "s3://", strlen("s3://")) == 0;
}

/* From the AWS variables; NULL for Amazon's own. */
const char *remote_s3_endpoint(void);

/* False when there has been no trouble with it. */
bool remote_last_trouble(const struct cache *cache, struct remote_state *state);

/* After `down`, it is left alone for a while. */
void remote_note_trouble(const struct cache *cache, bool down, const char *text);

/* Ends that while. */
void remote_note_answer(const struct cache *cache);

/* Then `cause` says why. */
bool remote_is_paused(const struct cache *cache, struct cause *cause);

/* Whether new entries are to be pushed unasked. */
bool remote_takes_pushes(const struct cache *cache);

/* After store_prepare. If they are, marks this one (store/jobs.h) and returns true. */
bool remote_mark(const struct cache *cache, struct digest key);

/* Whether a mark was made with these settings. One worker serves all applications, and must not
 * send one's entries to another's remote, or with source that was to be stripped. */
bool remote_mark_is_ours(const struct cache *cache, const char *path);

#endif
