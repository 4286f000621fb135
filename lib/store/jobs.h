/* The job queue, DIR/v1/jobs. A key has at most one of each of these:
 *
 *     KEY.job       an entry's format, without a binary and with a JOBS section
 *     KEY.notes     lines that applications append while the job waits
 *     KEY.dropped   a job that kept failing, with the reason
 *     KEY.push      a mark: once no job is left, the entry goes to the remote (build/remote.h)
 *
 *     note = "owner " pid "\n" | "launch " kernel " " shape "\n" | "held\n"
 *
 * The owner is the application that asked last. "held" is the worker's: the job needs a device
 * that only `clcc warm` may take.
 *
 * An application appends its note, then stores the job if there is none, then sees to a worker. A
 * worker deletes the job, then the notes, and puts back what was noted while it worked.
 *
 * In the file `lock`, the background worker holds one byte, and whoever does a job one for that. */
#ifndef CLCC_STORE_JOBS_H
#define CLCC_STORE_JOBS_H

#include "store/store.h"

#define NOTE_OWNER "owner "
#define NOTE_LAUNCH "launch "
#define NOTE_HELD "held"

enum {
    JOBS_WORKER_LOCK = 0,
    JOBS_PUSH_LOCK = 1 + (1 << 24) /* past those of the jobs */
};

/* After store_prepare. For base/lock.h. */
int jobs_open_lock(const char *dir);
uint32_t jobs_lock_byte(struct digest key);

/* Replaces `notes` with the whole lines; it is empty where there are none. */
void jobs_read_notes(const char *dir, struct digest key, struct buf *notes);

bool jobs_notes_hold(struct span notes, const char *line);

/* After store_prepare. */
void jobs_add_notes(const char *dir, struct digest key, struct span lines);

/* Whether a job for this key was dropped so lately that another would fail too. Then `why`, which
 * may be NULL, gets the reason. */
bool jobs_were_dropped(const char *dir, struct digest key, struct error *why);

#endif
