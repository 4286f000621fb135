/* The messages between the tool and a child of its pool. A step is one piece of work that a child
 * runs. The tool sends a request and the state of the entry, and gets back a reply and the new
 * state.
 *
 * Both ends are the same executable, so the structures travel as they are, and their texts and
 * buffers follow them. The entry's binary never travels, since the child stores it. */
#ifndef CLCC_BACKEND_MESSAGE_H
#define CLCC_BACKEND_MESSAGE_H

#include "flow/build.h"

enum step_kind {
    STEP_COMPILE,    /* make an entry from a recipe */
    STEP_FINISH,     /* add to an entry what can be had without its source */
    STEP_SPECIALIZE, /* compile the variants that the entry still lacks, and add them */
    STEP_DESCRIBE,   /* find the target of an architecture */
    STEP_TRIAL,      /* the doctor's test of a device */
    STEP_EXERCISE,   /* one run of an exercise of the thorough doctor */
};

/* Texts may be NULL when they are sent, and arrive as "". */
struct step_request {
    enum step_kind kind;
    const char *device;    /* its label; without it, any device of the target will do */
    const char *target;    /* the digest that the device must have, if one is given */
    const char *directory; /* the working directory, if it is not the tool's */
    const char *job;       /* a file: once that is gone, nothing is stored */
    const char *cache;     /* the folder of a trial's cache, or of the driver's that a step reads */
    const char *local_sizes; /* the user wants variants of these sizes in every kernel */
    bool required_sizes;     /* and those that reqd_work_group_size calls for */
    struct buf recipe;       /* see key/recipe.h */
    struct buf inputs;       /* those of a link that has no units: see flow/link.h */
    uint64_t time_ns;        /* when the build began, or 0 for now */
    unsigned exercise;       /* its position in the doctor's table */
    bool polite;             /* a GPU that is in exclusive mode must be left alone */
    bool same_key;           /* it is a fault if the recipe leads to another key than the entry's */
    bool recompiles;         /* compile even if there is an entry */
    bool asked_remote;       /* the remote is known not to have the entry */
    bool bounded;            /* the wanted variants are an application's, so the limits apply */
    bool last_chance;        /* variants that are still missing afterwards will not be compiled */
    bool has_failed;         /* an earlier try has failed, perhaps because of the driver's cache */
    bool second_try;         /* the last reply asked to start over */
};

struct entry_state {
    struct digest key;
    enum outcome outcome;
    struct cause cause;
    bool replace;    /* a new entry is to replace the one that is there */
    bool unfinished; /* as build_is_unfinished tells */
    struct product product;
    struct buf wanted; /* the variants that it should have: see wanted_variants.h */
    struct buf target; /* the record that STEP_DESCRIBE has found */
};

struct step_reply {
    struct error fault; /* why the step could not be done; a build that fails is no fault */
    bool held;          /* only GPUs in exclusive mode would do, so nothing was done */
    bool start_over;    /* nothing was stored, and a new child should try again */
    uint64_t load_ns;   /* of a trial */
};

/* A writer replaces what the message held. A reader needs zeroed structures, and a request that has
 * been read borrows its texts from the message. */
void message_write_request(struct buf *message, const struct step_request *request,
                           const struct entry_state *entry);
void message_read_request(struct span message, struct step_request *request,
                          struct entry_state *entry);
void message_write_reply(struct buf *message, const struct step_reply *reply,
                         const struct entry_state *entry);
void message_read_reply(struct span message, struct step_reply *reply, struct entry_state *entry);

void step_request_free(struct step_request *request);
void entry_state_free(struct entry_state *entry);

#endif
