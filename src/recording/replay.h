/* Compiling recorded programs. A replay is one program on one target.
 *
 * Fill in the first group of a zeroed replay. In its pipeline, set the device or the target, the
 * environment, and whatever else is wanted. Then hand it to replay_all. Or call replay_start, see
 * the pipeline through the pool, and call replay_end. */
#ifndef CLCC_RECORDING_REPLAY_H
#define CLCC_RECORDING_REPLAY_H

#include "backend/pipeline.h"
#include "recording/placement.h"

enum replay_outcome {
    REPLAY_CACHED,   /* the entry was there */
    REPLAY_FINISHED, /* it was there, and has been added to */
    REPLAY_COMPILED,
    REPLAY_SKIPPED, /* the recipe cannot be compiled here */
    REPLAY_FAILED,
};

struct replay {
    const struct recorded *program;
    enum header_choice headers;
    const char *directory;       /* as for placement_make */
    const struct device *device; /* NULL in a process that loads no driver */
    const char *cause;           /* who wants the entry, as in "'clcc warm --rebuild'" */
    struct pipeline pipeline;

    enum replay_outcome outcome;
    const char *detail; /* why it was skipped or has failed; otherwise "" */

    struct placement placement;
};

typedef VEC(struct replay *) replay_list;

/* Returns false if the replay is skipped. Call replay_end in either case. The pipeline's owner is
 * the replay. */
bool replay_start(struct pool *pool, struct replay *replay);

/* Sets the outcome, once the pipeline has ended. */
void replay_judge(struct replay *replay);

void replay_end(struct replay *replay);

/* Does all the replays in order, except that links wait for the rest. `report` gets each as soon as
 * its outcome is known. */
void replay_all(struct pool *pool, const replay_list *replays,
                void (*report)(const struct replay *replay, void *data), void *data);

#endif
