/* Recordings as a source of tasks. A replay is one recorded program on one target.
 *
 * Fill in the first group of a zeroed replay. In its task, set the device or the target, the
 * environment, and whatever else is wanted. Then hand it to replay_all. Another source of tasks
 * calls replay_start and replay_end itself. */
#ifndef CLCC_RECORDING_REPLAY_H
#define CLCC_RECORDING_REPLAY_H

#include "recording/placement.h"
#include "runner/report.h"

struct replay {
    const struct recorded *program;
    enum header_choice headers;
    const char *directory;       /* as for placement_make */
    const struct device *device; /* NULL in a process that loads no driver */
    const char *cause;           /* who wants the entry, as in "'clcc warm --rebuild'" */
    struct task task;

    struct placement placement;
};

typedef VEC(struct replay *) replay_list;

/* Returns false if the replay is skipped. Call replay_end in either case. The task's owner is
 * the replay. */
bool replay_start(struct runner *runner, struct replay *replay);

/* Queues a new or better entry for the remote, and frees the replay. */
void replay_end(struct replay *replay);

/* The parts of its row that every command shows. */
struct report_row replay_row(const struct replay *replay);

/* Does all the replays in order, except that links wait for the rest. `report` gets each as soon as
 * its outcome is known. */
void replay_all(struct pool pool, const replay_list *replays,
                void (*report)(const struct replay *replay, void *data), void *data);

#endif
