/* The directory store. Everything that clcc writes lies under DIR/v1:
 *
 *     <2 hex>/<30 hex>.entry      a build that can be loaded
 *     <2 hex>/<30 hex>.failed     a build that failed, kept for its log
 *     <2 hex>/<30 hex>.uncached   a build that could not be cached, kept for its log
 *     <2 hex>/<30 hex>.lock       a build in progress (compile_lock.h)
 *     jobs/<32 hex>.*             what waits for a worker (jobs/queue.h)
 *     journal*                    look-ups, for the counters (journal.h)
 *     usage                       bytes stored, for the size limit (trim.h)
 *     targets                     the targets of each application (see below)
 *     worker                      what jobs have cost (worker/ledger.h, in the tool)
 *     remote                      the latest trouble with the remote (remote/state.h)
 *     libraries/                  remembered digests of drivers (os/file_digest.h)
 *
 * Files appear by rename, so readers need no lock. */
#ifndef CLCC_STORE_STORE_H
#define CLCC_STORE_STORE_H

#include "base/arena.h"
#include "base/error.h"
#include "base/span.h"
#include "os/file.h"
#include "store/entry.h"
#include "store/meta.h"

#define STORE_FOLDER "v1"
#define STORE_JOBS "jobs"
#define STORE_LIBRARIES STORE_FOLDER "/libraries"

enum item_kind {
    ITEM_ENTRY,
    ITEM_FAILED,
    ITEM_UNCACHED,
    ITEM_JOB,
    ITEM_DROPPED,
    ITEM_NOTES,
    ITEM_PUSH,
    ITEM_LOCK,
    ITEM_TEMPORARY, /* being written, or left by a writer that was killed */
};

/* Whether files of this kind have the format of entry.h. */
static inline bool item_is_record(enum item_kind kind)
{
    return kind == ITEM_ENTRY || kind == ITEM_FAILED || kind == ITEM_UNCACHED || kind == ITEM_JOB ||
           kind == ITEM_DROPPED;
}

/* "entry", "failed" and so on: the end of the file's name. */
const char *item_kind_name(enum item_kind kind);

const char *store_path(struct arena *arena, const char *dir, struct digest key,
                       enum item_kind kind);

/* Creates the directory if need be, and checks that it can be written to and has room. */
bool store_prepare(const char *dir, struct error *error);

/* Call store_prepare first. A folder in the file's place is moved aside, not deleted. */
bool store_put(const char *dir, struct digest key, enum item_kind kind, struct span bytes,
               enum publish how, struct error *error);

/* Opens an entry, and reads its META section into `record` and `meta`. On failure the entry is
 * closed. */
bool store_open(struct entry *entry, const char *path, struct digest key, struct buf *record,
                struct meta *meta, struct error *error);

struct item {
    const char *path; /* valid during the visit */
    struct digest key;
    enum item_kind kind;
};

/* Visits, in no order, clcc's own files whose key starts with `prefix`, and nothing else. It
 * follows no link. A directory that does not exist is empty. A visitor returns false to stop. */
bool store_walk(const char *dir, const char *prefix,
                bool (*visit)(const struct item *item, void *data), void *data,
                struct error *error);

/* The same for the folder of jobs alone. */
bool store_walk_jobs(const char *dir, bool (*visit)(const struct item *item, void *data),
                     void *data, struct error *error);

/* Deletes a file; a folder in its place is moved aside unless it is empty. */
bool store_remove(const char *path, struct error *error);

/* ---- The list of targets ----
 *
 * The file DIR/v1/targets, which says for which targets each application has had programs stored.
 * It spares an application's miss a look-ahead that would find nothing.
 *
 *     line = application " " target "\n"      both as digests, in hex
 *
 * It is only a hint. A line may outlive its entries, and the file starts anew when it is full. */

/* `target` is the digest in hex, as in an entry's description. */
void target_list_add(const char *dir, const char *application, const char *target);
bool target_list_has_other(const char *dir, const char *application, const char *target);

bool target_list_clear(const char *dir, struct error *error);

#endif
