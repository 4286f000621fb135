/* The work that an application leaves to the worker, as the `finish` setting says. The worker takes
 * binaries where that is slow, and finishes entries. job_file.h and jobs/queue.h describe the
 * files.
 *
 * Taking a slow binary can crash. So it is done by the background worker, or else by a child
 * process that the call waits for. The application takes the binary itself only if there is no
 * tool, or if the child has failed for a reason that has nothing to do with the binary. */
#ifndef CLCC_FLOW_QUEUE_H
#define CLCC_FLOW_QUEUE_H

#include "flow/build.h"

/* Whether this build's misses go to queue_miss. */
bool queue_takes_misses(const struct build *build);

/* Whether the misses will most likely be left for later, so that the call makes no entry. */
bool queue_is_open(const struct build *build);

/* Whether it is already clear that queue_miss will find no process to hand a miss to. */
bool queue_has_nobody(const struct build *build);

/* A crowd is several processes or threads that miss one key at the same time. The first leaves a
 * job as usual. Instead of compiling too, the next one hurries that job: it has a child make the
 * entry now, and waits for that. The job stays, for the launches that are still to come. */
bool queue_can_hurry(const struct build *build);
bool queue_is_crowded(const struct build *build, const struct result *result, bool has_waited);
void queue_hurry(const struct build *build, const struct result *result);

/* For a miss whose kernels are known. If taking its binary would crash any process, this makes the
 * result uncached and returns false. */
bool binary_can_be_taken(struct result *result);

enum handing {
    HANDED_OVER,   /* the miss has a job or an entry, or has become uncached */
    HANDED_BACK,   /* the caller is to take the binary */
    HANDED_NOWHERE /* it has become uncached, and the caller must take no binary of this program */
};

/* Call this after build_compile, and after build_take without binaries. If the entry is made during
 * the call, the result gets its binary. */
enum handing queue_miss(struct build *build, struct result *result);

/* Notes the launches of an entry that the driver has refused, for the entry that replaces it. */
void queue_keep_launches(const struct build *build, const struct result *result);

/* Queues a job for a hit or a stored miss, if the entry is less finished than it could be. */
void queue_unfinished(const struct build *build, const struct result *result);

/* Has the entry pushed to the remote, if the settings say so. Call it after queueing any job for
 * the entry. */
void queue_push(const struct build *build, const struct result *result);

/* Whether the worker has a use for the launches of this build's kernels. */
bool queue_wants_launches(const struct build *build);

/* Queues launches that the entry has no code for, as lines of "KERNEL SHAPE". This makes no call to
 * the driver, and waits for no job. The build's scan may have been freed. */
void queue_launches(const struct build *build, const struct result *result, struct span launches);

#endif
