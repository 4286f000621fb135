/* Reads from a shared library's file what loaded.h reads from memory, without loading it. */
#ifndef CLCC_OS_LIBRARY_FILE_H
#define CLCC_OS_LIBRARY_FILE_H

#include "base/error.h"
#include "os/loaded.h"

/* The result lives in the arena. A file that is not an ELF file for this machine is
 * FAULT_INVALID. */
bool library_file_read(const char *path, struct arena *arena, struct loaded_library *library,
                       struct error *error);

#endif
