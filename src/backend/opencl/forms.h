/* Forms that clang takes without a word, and that other compilers refuse. They are found in the
 * text that clang prints for -ast-dump. */
#ifndef CLCC_BACKEND_OPENCL_FORMS_H
#define CLCC_BACKEND_OPENCL_FORMS_H

#include "base/buf.h"

/* Appends a warning to the log for each. Before OpenCL C 3.0, clang cannot be told that a device
 * has no images. So without `has_images`, the first image gets an error, and the result is false.
 */
bool forms_examine(struct span tree, bool has_images, struct buf *log);

#endif
