/* One job: its files, the task that they stand for, and what becomes of them. The caller holds the
 * job's lock from job_open to job_close. */
#ifndef CLCC_QUEUE_JOB_H
#define CLCC_QUEUE_JOB_H

#include "store/jobs.h"
#include "worker/task.h"

/* What a glance tells. */
struct job_state {
    uint64_t queued_ns;
    uint64_t noted_ns; /* the last sign of the application */
    bool owner_lives;
    bool held;
};

/* False when there is no such job. */
bool job_glance(struct digest key, struct job_state *state);

struct job {
    struct digest key;
    struct meta meta;
    bool is_miss;
    struct task task;
    struct result result;
    struct sections sections;
    struct buf notes;
};

struct job_manner {
    bool final;  /* no more launches are to be waited for */
    bool stored; /* this process has already stored the entry */
    bool polite;
};

/* Reads a job into a zeroed one, and readies its task. Close it either way. */
bool job_open(struct job *job, struct digest key, struct job_manner manner, struct error *error);

/* Whether there is nothing to finish, since the entry has been deleted. */
bool job_is_moot(const struct job *job);

/* Deletes its files, but for launches that were noted since job_open. */
void job_complete(struct job *job);

/* Deletes them all, and leaves a record with the reason. */
void job_drop(struct job *job, const char *why);

void job_remove(struct digest key);

void job_close(struct job *job);

#endif
