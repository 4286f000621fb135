/* PoCL's own cache. It unpacks a binary into the folder that the binary's header names, and leaves
 * there each variant that it compiles at a launch: FOLDER/KERNEL/VARIANT/KERNEL.so. */
#ifndef CLCC_DRIVER_POCL_CACHE_H
#define CLCC_DRIVER_POCL_CACHE_H

#include "base/arena.h"
#include "base/buf.h"

/* For a value of POCL_KERNEL_CACHE, which may be NULL. */
bool pocl_cache_is_off(const char *value);

/* The header's field for the folder's name. Empty for a header that is not known. */
struct span pocl_folder_field(struct span binary);

/* That folder, in this process's environment. NULL when there is no telling. */
const char *pocl_cache_folder(struct arena *arena, struct span binary);

const char *pocl_variant_path(struct arena *arena, const char *folder, const char *kernel,
                              struct span variant);

/* Sets `variants` to those in the folder that the kernel's description does not list. */
void pocl_cache_extras(const char *folder, struct span kernel, struct buf *variants);

#endif
