/* The jobs that an application leaves to the worker, which takes binaries where that is slow, and
 * finishes entries. route.h decides when a job is done, and jobs/queue.h describes its files. */
#ifndef CLCC_SERVE_JOBS_H
#define CLCC_SERVE_JOBS_H

#include "serve/route.h"

/* Call this after build_describe. If the entry is made during the call, the result gets its binary.
 * It returns false if the job has failed, or will never be done. */
bool job_for_miss(struct build *build, struct result *result, enum job_time time);

/* Whether the key's job, for a miss, is that of a process which has missed at the same time. */
bool job_is_of_peer(const struct build *build, const struct result *result, bool has_waited);

/* Has that job done now. It stays queued, for the launches that are still to come. */
void job_do_early(struct build *build, const struct result *result, uint64_t patience_ns);

/* Notes the launches of the entries that the driver has refused, for the one that replaces them. */
void job_inherit_launches(const struct build *build, struct result *result);

/* Queues a job for a hit or a stored miss, if the entry is less finished than it could be. It
 * returns false if later builds will be slower because the tool is missing, or has failed. */
bool job_for_unfinished(struct build *build, const struct result *result);

/* Has the entry pushed to the remote, if the settings say so. Call it after queueing any job for
 * the entry. */
void job_for_push(const struct build *build, const struct result *result);

/* Whether the worker has a use for the launches of this build's kernels. */
bool job_wants_launches(const struct build *build);

/* Queues launches that the entry has no code for, as lines of "KERNEL SHAPE". This makes no call to
 * the driver, and waits for no job. The build's scan may have been released. */
void job_for_launches(const struct build *build, const struct result *result, struct span launches);

/* Starts a look-ahead (look_ahead.h), whose notes go by `key`. */
bool job_start_look_ahead(const struct build *build, const struct result *result,
                          struct digest key);

/* Adds to the result's cause that the tool is missing or has failed, and what that costs. */
void job_note_lack_of_tool(const struct build *build, struct result *result, const char *cost);

#endif
