/* The name under which an application's builds are stored and counted, and the run that they are
 * part of.
 *
 * The name is that of the program, without its folder. An interpreter runs many applications, so
 * there it is the name of the script, module or main class: "solve.py" for `python3 -u
 * bin/solve.py`. An interpreter that runs none of those, as with `python3 -c`, keeps its own name.
 *
 * The name is for people, and for guessing what an application builds next. It is never part of a
 * key. */
#ifndef CLCC_STORE_APPLICATION_H
#define CLCC_STORE_APPLICATION_H

#include <stdint.h>

#include "base/arena.h"

/* `clcc run` sets this variable to the time at which it started its command, in nanoseconds. */
#define RUN_VARIABLE "CLCC_RUN_START"

/* The name of this process. It is valid for as long as the arena is. */
const char *application_name(struct arena *arena);

/* What an interpreter's command line runs, as a part of that line. Each word ends in a NUL. The
 * result is empty if the first word is no known interpreter, or if it is given no script. */
struct span application_script(struct span command_line);

/* The number of this run. A run is all the processes under one `clcc run`, or else one process. The
 * number is the time at which it began, for which the first call's `now_ns` may have to stand. */
uint64_t application_run(uint64_t now_ns);

#endif
