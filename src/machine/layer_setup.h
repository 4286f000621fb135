/* Putting a command under the layer. */
#ifndef CLCC_MACHINE_LAYER_SETUP_H
#define CLCC_MACHINE_LAYER_SETUP_H

#include <stdbool.h>

/* Finds the layer that belongs to this program. It looks in the build tree, then in the installed
 * tree wherever that has been moved, and then where it was first installed. NULL when there is
 * none. */
const char *find_layer(void);

/* The same, but it exits if there is none that a variable can name. */
const char *need_layer(void);

/* The lists that must name the layer: see opencl/variables.h. */
enum {
    LAYER_LIST_COUNT = 2
};
extern const struct layer_list {
    const char *variable;
    const char *copy;
} layer_lists[LAYER_LIST_COUNT];

/* The list that this program was started with, and the layer at its end unless it names one. */
const char *list_with_layer(const char *variable, const char *layer);

/* PyOpenCL's own cache would answer before clcc is asked. This variable turns it off. */
#define OTHER_CACHE_VARIABLE "PYOPENCL_NO_CACHE"
bool turns_other_cache_off(void);

/* Sets this process's environment for the command that it is about to run. It warns if nothing
 * will be cached. */
void set_up_layer(void);

#endif
