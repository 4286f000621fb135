/* What an application leaves to a worker, as the `finish` setting says: taking a binary where that
 * is slow, and finishing an entry. store/jobs.h has the files.
 *
 * A job's JOBS section is a record:
 *
 *     driver        the path of the driver's library
 *     has-options   1, unless the options were NULL
 *     replace       1: the entry that is there is damaged, or was refused
 *     variable      NAME=VALUE, for each that the worker gets
 *
 * A link's has its inputs in its RCPE section: see link.h.
 *
 * A job whose reason is "upgrade" finishes an entry. Any other stands for a miss. */
#ifndef CLCC_BUILD_QUEUE_H
#define CLCC_BUILD_QUEUE_H

#include "build/build.h"

/* Whether this build's misses are for a worker. */
bool queue_is_open(const struct build *build);

/* After build_compile. False when the caller must take the binary itself. */
bool queue_miss(struct build *build, struct result *result);

/* For a hit or a stored miss: a job, if it is known to be less finished than it could be. */
void queue_unfinished(const struct build *build, const struct result *result);

/* After any job for it: has the worker send the entry to the remote, if the settings say so. */
void queue_push(const struct build *build, const struct result *result);

/* Whether the launches of this build's kernels are of interest. */
bool queue_wants_launches(const struct build *build);

/* A launch that the entry has no code for. The build's scan may have been freed. */
void queue_launch(const struct build *build, const struct result *result, const char *kernel,
                  const char *shape);

#endif
