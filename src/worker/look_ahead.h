/* The look-ahead: it compiles what an application is likely to build next, on the
 * processors that the application leaves idle. serve/look_ahead.h has the application's side.
 *
 * It ends when the application does, when nothing is left, when its guesses prove wrong, when the
 * application has built nothing for a minute, or when its notes are deleted. */
#ifndef CLCC_WORKER_LOOK_AHEAD_H
#define CLCC_WORKER_LOOK_AHEAD_H

#include "worker/worker.h"

/* Starts the notes, under the key `options->only`. The caller holds that key's lock. */
void look_ahead_begin(const struct work_options *options);

/* `path` is the file of a job from job_start_look_ahead. */
void look_ahead_run(const struct work_options *options, const char *path);

#endif
