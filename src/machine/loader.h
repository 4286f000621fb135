/* The ICD loader, libOpenCL.so.1. A machine may have several, and CUDA's does not support
 * layers. */
#ifndef CLCC_MACHINE_LOADER_H
#define CLCC_MACHINE_LOADER_H

#include <stdbool.h>

#include "base/error.h"

#define INSTALL_A_LOADER "install one, with a driver (Debian: ocl-icd-libopencl1)"

/* Opens the loader, which must be done before the first OpenCL call. It returns NULL, or why there
 * is none. The second exits in that case, with the hint at the end of its message. */
const char *loader_lacking(void);
void need_loader(const char *hint);

/* The path of the loader that this process uses. */
const char *loader_path(void);

/* How the layer gets into the applications of a loader. */
enum way_in {
    WAY_NONE,
    WAY_AS_LAYER,
    WAY_AS_DRIVER,
};

#define OLD_LOADER_CURE "write the layer's path into a file /etc/OpenCL/vendors/clcc.icd"

enum way_in loader_way_in(const char *path);

/* Finds another loader on this machine that supports layers. NULL when there is none. */
const char *find_loader_with_layers(struct error *error);

/* ---- The layer ----
 *
 * Putting a command under the layer. */

/* Finds a library that belongs to this program, such as the layer. It looks beside the program, in
 * the build tree, in the installed tree wherever that has been moved, and then where it was first
 * installed. A distribution may keep it in the subfolder clcc of the libraries' folder. When there
 * is none, the first gives NULL, and the second exits. */
const char *find_library(const char *name);
const char *need_library(const char *name);

/* It also exits if no variable can name the layer. */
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
