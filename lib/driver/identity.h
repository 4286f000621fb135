/* Which build of a driver, and of its compiler, this is. Version strings do not tell: a
 * distribution's patch or a new LLVM changes the code and leaves them as they were. */
#ifndef CLCC_DRIVER_IDENTITY_H
#define CLCC_DRIVER_IDENTITY_H

#include "base/file_digest.h"
#include "driver/vendor.h"

/* Adds a "library" field to the record for the driver, each compiler library that it links, and
 * each of the vendor's companions: its name, and its build-id or else its content's digest. */
bool identity_write(struct buf *record, cl_platform_id platform, const struct vendor *vendor,
                    const struct digest_memory *memory, struct error *error);

/* The path of the driver's own library; "" when it is not found. */
const char *identity_driver_path(struct arena *arena, cl_platform_id platform);

#endif
