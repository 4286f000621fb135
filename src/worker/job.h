/* One job: its files, the task that they stand for, and what becomes of them afterwards. The
 * caller holds the job's lock from job_open to job_close. */
#ifndef CLCC_WORKER_JOB_H
#define CLCC_WORKER_JOB_H

#include "jobs/queue.h"
#include "runner/runner.h"

struct job_state {
    uint64_t queued_ns;
    uint64_t noted_ns; /* when the application last added a note */
    bool has_owner;    /* it was left to the background worker */
    bool owner_lives;
    bool held;
    bool is_of_run;
};

/* Reads the state without opening the job. It returns false if there is no such job. `run` is as
 * in struct work_options. */
bool job_glance(struct digest key, const char *run, struct job_state *state);

struct job {
    struct digest key;
    const char *path; /* of its file */
    bool is_queued;   /* that file is in the cache */
    struct meta meta;
    enum job_kind kind;
    const char *lacking; /* a variable whose value this process would need; NULL if none */
    struct task task;
    struct sections sections;
    struct buf notes;
};

struct job_manner {
    bool final;       /* no more launches are to be waited for */
    bool stored;      /* this process has already stored the entry */
    bool has_failed;  /* an earlier try has failed */
    bool polite;      /* a GPU that is in exclusive mode must be left alone */
    bool is_guest;    /* its application is running */
    const char *path; /* for a job that is not in the cache; otherwise NULL */
};

/* Reads a job into a zeroed one, and readies its task. Close the job whatever happened. */
bool job_open(struct job *job, struct digest key, struct job_manner manner, struct error *error);

/* Whether there is nothing to finish, because the entry has been deleted. */
bool job_is_moot(const struct job *job);

/* Deletes the job's files. Launches that were noted since job_open become a new job. */
void job_complete(struct job *job);

/* Deletes the job's files, and leaves a record of the reason. */
void job_drop(struct job *job, enum drop_kind kind, const char *why);

void job_remove(struct digest key);

void job_close(struct job *job);

#endif
