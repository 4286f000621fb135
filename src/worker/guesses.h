/* What a look-ahead expects an application to build, and which of that to compile next.
 *
 * A guess is a program that the application has built for another target, with the key that it has
 * for this one. The guesses are in the order of their first use. */
#ifndef CLCC_WORKER_GUESSES_H
#define CLCC_WORKER_GUESSES_H

#include "base/map.h"
#include "recording/replay.h"

enum guess_state {
    GUESS_OPEN,
    GUESS_RUNNING,
    GUESS_CLOSED, /* it has an entry, has been tried, or is being built by the application */
};

struct guess {
    struct replay replay; /* it comes first, so that a task's owner is the guess too */
    struct digest key;
    size_t position;
    enum guess_state state;
    bool was_started;
    bool was_asked_for;
};

struct guesses {
    VEC(struct guess *) all;
    struct map by_key;
    size_t next_position;       /* after the guess that the application has asked for last */
    size_t left_to_application; /* this many open guesses after that position are passed over */
    size_t right;               /* how many guesses it has asked for */
    size_t wrong;               /* how many misses in a row were none of the guesses */
    size_t unused;              /* how many have been started, and not asked for yet */
};

/* Reads the application's recipes from the cache and its other locations. `job` has the
 * application's name, its working directory and its target. This loads no driver. */
struct guesses guesses_read(const struct meta *job, const struct target *target);

/* Takes note of a build of the application. */
void guesses_see(struct guesses *guesses, struct digest key, bool is_miss);

/* Whether there is still something to compile, and the guesses have not proved wrong. */
bool guesses_are_useful(const struct guesses *guesses);

/* Returns the guess to compile now and marks it as running, or NULL if none should be. */
struct guess *guesses_take(struct guesses *guesses);

#endif
