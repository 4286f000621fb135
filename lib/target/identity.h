/* Finding out exactly which build of a driver and of its compiler is in use. Version strings are
 * not enough: a distribution's patch or a new LLVM changes the generated code, but not the
 * strings. */
#ifndef CLCC_TARGET_IDENTITY_H
#define CLCC_TARGET_IDENTITY_H

#include "os/file_digest.h"
#include "vendor/vendor.h"

/* Adds a "library" field to the record for the driver, for each compiler library that it links, and
 * for each one that it will load later. The field holds the library's name and its build-id, or
 * else the digest of its content. No library is loaded to find that out. Each of the driver's
 * settings files gets a "settings" field. It fails if the compiler of a known vendor is not found.
 * `error` must not be NULL. */
bool identity_write(struct buf *record, cl_platform_id platform, const struct vendor *vendor,
                    const struct digest_memory *memory, struct error *error);

/* The same for a compiler that is no driver. Each of the names, which end in NULL, is the path of a
 * program, or the names that one library has had, with spaces between them. */
bool identity_write_tools(struct buf *record, const char *const *names,
                          const struct digest_memory *memory, struct error *error);

/* The path of the driver's own library; "" when it is not found. */
const char *identity_driver_path(struct arena *arena, cl_platform_id platform);

#endif
