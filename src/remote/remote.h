/* The remote, as the rest of the tool sees it. docs/remote.md has the behaviour. A build without
 * remote support has absent.c in place of this folder's other files. */
#ifndef CLCC_REMOTE_REMOTE_H
#define CLCC_REMOTE_REMOTE_H

#include "base/error.h"
#include "base/hash.h"

enum remote_outcome {
    REMOTE_MOVED,   /* fetched or sent, or would be */
    REMOTE_PRESENT, /* the remote has it as finished */
    REMOTE_ABSENT,  /* the remote lacks it */
    REMOTE_REFUSED, /* this entry will not do */
    REMOTE_FAILED,  /* the remote, or its settings, will not */
    REMOTE_OUTCOME_COUNT
};

struct remote_report {
    struct digest key;
    enum remote_outcome outcome;
    const char *detail; /* of the last two */
    uint64_t size;      /* of what was moved */
};

struct remote_batch {
    const struct digest *keys;
    size_t count;
    bool dry_run;        /* store and send nothing */
    bool force;          /* send whatever the remote has */
    bool strip_source;   /* even if the settings do not say so */
    bool stay_connected; /* for the next task, in a process that starts no other */
    void (*report)(const struct remote_report *report, void *data); /* once for each key */
    /* Called often while waiting, and with `busy` before an entry is checked. May be NULL. */
    void (*pulse)(bool busy);
    void *data;
};

/* Both work on several keys at once, ignore a pause, and note trouble for `clcc stats`. */
void remote_fetch(const struct remote_batch *task);
void remote_push(const struct remote_batch *task);

/* For `clcc doctor`: what is unwise in the settings. It calls `warn` for each. */
void remote_review(void (*warn)(const char *finding, const char *cure));

struct key_texts {
    const char *secret;
    const char *public;
};

bool remote_make_keys(struct key_texts *texts, struct error *error);

#endif
