/* The job queue, DIR/v1/jobs. A key has at most one of each of these:
 *
 *     KEY.job       an entry's format, without a binary and with a JOBS section
 *     KEY.notes     lines that applications append while the job waits
 *     KEY.dropped   a job that kept failing, with the reason
 *     KEY.push      the entry goes to the remote once no job is left for it (remote/state.h)
 *
 *     note = "owner " pid "\n" | "run " id "\n" | "launch " kernel " " shape "\n" | "held\n"
 *
 * The owner is the application that asked last. A run is a `clcc run --wait` that will wait for
 * the job. The worker writes "held" when the job needs a device that only `clcc warm` may take.
 *
 * A look-ahead (serve/look_ahead.h) has notes under a key of its own, for as long as it runs. They
 * have the owners, and a line for each build of theirs:
 *
 *     note = "hit " key "\n" | "miss " key "\n"
 *
 * An application appends its note, then stores the job if there is none, and then makes sure that
 * a worker runs. A worker deletes the job, then deletes the notes, and then puts back whatever was
 * noted while it worked.
 *
 * The file `lock` has a byte for each lock (os/lock.h). One is held by the background worker, and
 * one by whoever is pushing. Each job has one, held by whoever does that job, and each entry has
 * one, held by whoever rewrites that entry. One guards the file v1/worker, which says what jobs
 * have cost. While the last one is held, the worker keeps all jobs, however many there are. */
#ifndef CLCC_JOBS_QUEUE_H
#define CLCC_JOBS_QUEUE_H

#include "store/cache.h"

#define NOTE_OWNER "owner "
#define NOTE_RUN "run "
#define NOTE_LAUNCH "launch "
#define NOTE_HELD "held"
#define NOTE_HIT "hit "
#define NOTE_MISS "miss "

/* Holds the id of the innermost `clcc run --wait` around a process. */
#define WAITING_RUN_VARIABLE "CLCC_RUN_WAIT"

enum {
    JOBS_WORKER_LOCK = 0,
    JOBS_PUSH_LOCK = 1 + (1 << 24), /* after the jobs' bytes, and before the entries' */
    JOBS_LEDGER_LOCK = 2 * JOBS_PUSH_LOCK,
    JOBS_KEEP_LOCK
};

/* Opens the file `lock`, for use with os/lock.h. Call store_prepare first. The second function
 * gives the byte that stands for a job. */
int jobs_open_lock(const char *dir);
uint32_t jobs_lock_byte(struct digest key);

/* Waits, for two minutes at most, until nobody else is rewriting the entry. Gives a descriptor
 * that holds the lock until it is closed, or -1. */
int jobs_lock_entry(const char *dir, struct digest key);

/* Replaces the content of `notes` with the job's complete lines. It is empty if there are none. */
void jobs_read_notes(const char *dir, struct digest key, struct buf *notes);

bool jobs_notes_hold(struct span notes, const char *line);

/* Takes the notes up to the next owner off the front, and gives that owner's process id. */
bool jobs_next_owner(struct span *notes, uint64_t *owner);

/* Appends lines to the job's notes. Call store_prepare first. */
void jobs_add_notes(const char *dir, struct digest key, struct span lines);

/* The numbers of both kinds are stored, in the field "kind" of a JOBS section. */
enum job_kind {
    JOB_NONE,
    JOB_MISS,   /* it makes an entry */
    JOB_FINISH, /* it adds to one that exists */
};

enum drop_kind {
    DROP_NONE,
    DROP_FAILED,
    DROP_HARMFUL, /* it crashed a process, or ran out of time or memory */
};

/* `settings` is the job's JOBS section. */
enum job_kind job_kind_of(const struct entry *job, struct span settings);

struct queued_job {
    enum job_kind kind;
    uint64_t compile_ns; /* of the application's build */
};

/* The result is zeroed unless a job for this key is waiting. */
struct queued_job jobs_peek(const char *dir, struct digest key);

struct drop {
    enum drop_kind kind;
    bool recent; /* it was dropped so recently that another job would fail too */
    struct error why;
};

/* The result is zeroed unless a job for this key has been dropped. */
struct drop jobs_last_drop(const char *dir, struct digest key);

/* Leaves the record of a job that is given up. */
void jobs_drop(const struct cache *cache, const struct entry_content *job, enum drop_kind kind,
               const char *why);

#endif
