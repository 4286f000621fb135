/* The jobs that an application leaves to the worker, which takes binaries where that is slow, and
 * finishes entries. route.h decides when a job is done. job_file.h and jobs/queue.h describe the
 * files. */
#ifndef CLCC_FLOW_QUEUE_H
#define CLCC_FLOW_QUEUE_H

#include "flow/route.h"

/* For a miss whose kernels are known. If taking its binary would crash any process, this makes the
 * result uncached and returns false. */
bool binary_can_be_taken(struct result *result);

/* Call this after build_compile, and after build_take without binaries. If the entry is made during
 * the call, the result gets its binary. It returns false if the job has failed, or will never be
 * done. */
bool queue_miss(struct build *build, struct result *result, enum job_time time);

/* Whether the key's job, for a miss, is that of a process which has missed at the same time. */
bool queue_has_job_of_peer(const struct build *build, const struct result *result, bool has_waited);

/* Has that job done now. It stays queued, for the launches that are still to come. */
void queue_do_early(struct build *build, const struct result *result, uint64_t patience_ns);

/* Notes the launches of an entry that the driver has refused, for the entry that replaces it. */
void queue_keep_launches(const struct build *build, const struct result *result);

/* Queues a job for a hit or a stored miss, if the entry is less finished than it could be. */
void queue_unfinished(struct build *build, const struct result *result);

/* Has the entry pushed to the remote, if the settings say so. Call it after queueing any job for
 * the entry. */
void queue_push(const struct build *build, const struct result *result);

/* Whether the worker has a use for the launches of this build's kernels. */
bool queue_wants_launches(const struct build *build);

/* Queues launches that the entry has no code for, as lines of "KERNEL SHAPE". This makes no call to
 * the driver, and waits for no job. The build's scan may have been freed. */
void queue_launches(const struct build *build, const struct result *result, struct span launches);

/* How long an application waits for the tool to start and detach. */
uint64_t queue_patience_to_start(const struct build *build);

#endif
