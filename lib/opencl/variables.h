/* The variables that switch the layer on. `clcc run` and `clcc env` add it to the end of two lists.
 *
 * A loader with layers loads it from the first. One without, such as CUDA's, takes it for a driver
 * in the second. Loaders cut such a list at its colons, in the environment itself, so each has a
 * copy for the layer to read. */
#ifndef CLCC_OPENCL_VARIABLES_H
#define CLCC_OPENCL_VARIABLES_H

#include "base/span.h"

#define LAYER_NAME "libclcc-layer.so"

#define LAYERS_VARIABLE "OPENCL_LAYERS"
#define LAYERS_COPY_VARIABLE "CLCC_RUN_LAYERS"
#define DRIVERS_VARIABLE "OCL_ICD_FILENAMES"
#define DRIVERS_COPY_VARIABLE "CLCC_RUN_DRIVERS"

/* The names of loaders' files. Python's packages add a hash to the name of the one they bring. */
#define LOADER_PATTERNS NAME_LIST("libOpenCL*", "OpenCL.*", "opencl.*")

/* The path of an application's loader, for a worker that finds none of its own. */
#define LOADER_VARIABLE "CLCC_APPLICATIONS_LOADER"

/* The folder of .icd files, each of which names a driver, and the variable that replaces it. */
#define VENDORS_FOLDER "/etc/OpenCL/vendors"
#define VENDORS_VARIABLE "OCL_ICD_VENDORS"

/* The first item of a list that is a layer of clcc's, or else an empty span. `list` may be NULL. */
static inline struct span listed_layer(const char *list)
{
    struct span rest = span_of(list);
    for (struct span item; span_split(&rest, ':', &item);)
        if (span_is(item, LAYER_NAME) || span_ends(item, "/" LAYER_NAME))
            return item;
    return span_of("");
}

#endif
