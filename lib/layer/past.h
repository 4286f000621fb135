/* A program's past. After a hit, the driver has not seen the build that the twin stands for. A call
 * whose effect depends on that build can go to the driver once the build has been repeated on the
 * application's own program, the original. Where the files have changed since, it is not repeated:
 * the twin's binaries are the only record of what was asked for, so they keep serving whatever the
 * call leaves untouched. */
#ifndef CLCC_LAYER_PAST_H
#define CLCC_LAYER_PAST_H

#include "layer/layer.h"

/* During a build: gives the original its past, and drops the twin. The twin stays if that cannot
 * be done. */
void hand_over(struct pin *pin);

/* During a build: whether a call that gave this status has left the original as it was. */
bool is_untouched(const struct pin *pin, cl_int status);

/* Ends the build, and unpins. Then the driver gets the call, with its callback. */
cl_int pass_on(struct pin *pin, const struct call *call);

/* The program that has a pinned program's code: the original, its twin, or an object that is made
 * now. It is valid as long as the pin. */
cl_program program_with_code(struct pin *pin, cl_program handle);

/* For a twin of a compile: a real object, compiled once. NULL if the files have changed. */
cl_program compiled_object(struct pin *pin);

#endif
