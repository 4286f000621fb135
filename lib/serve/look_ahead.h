/* An application's side of the look-ahead. That is a process which compiles the programs that the
 * application has built for other targets, while the application goes on. The tool's
 * worker/look_ahead.h has the other side.
 *
 * A process starts or joins at most one look-ahead, at its first miss. From then on it notes each
 * build for that target, so that the look-ahead knows how far it has come.
 *
 * It waits for a program that is being compiled, but all its waits together stay below half of the
 * time that hits have saved it since then. So a look-ahead that is starved cannot slow it down. */
#ifndef CLCC_SERVE_LOOK_AHEAD_H
#define CLCC_SERVE_LOOK_AHEAD_H

#include "flow/build.h"

/* Call it after the look-up, and before anything is compiled. A miss may become a hit. */
void look_ahead_follow(struct build *build);

#endif
