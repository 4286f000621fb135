/* A child's private PoCL cache, which lies in its scratch folder. */
#ifndef CLCC_BACKEND_POCL_PRIVATE_CACHE_H
#define CLCC_BACKEND_POCL_PRIVATE_CACHE_H

#include "os/folder.h"
#include "pool/pool.h"

/* PoCL also looks for headers beside its copy of the source, so this lies deep enough that a few
 * ".." in an include do not lead to where other users can write. */
#define CHILD_POCL_CACHE CHILD_SCRATCH "/a/b/c/d/pocl"

/* In a program's folder, the bitcode that the front end has made. */
#define FRONT_END_FILE "program.bc"

/* Whether this child's PoCL has that cache. The other functions need it to. */
bool private_cache_is_used(void);

/* Deletes what earlier steps have left, which must not get into the next binary. */
void private_cache_empty(void);

/* The folders of the programs that PoCL has built or loaded since then. */
name_list private_cache_programs(struct arena *arena);

/* Copies the front end's output from the cache at `top`, for each program that was built or used
 * there between the two times. PoCL finds such a file by its own hash of the preprocessed source
 * and the options, and then skips its front end. So a wrong guess costs only the copy. */
void private_cache_borrow(const char *top, uint64_t from_ns, uint64_t to_ns);

#endif
