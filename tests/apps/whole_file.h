/* What an application without clcc does to get a program. */
#ifndef TESTS_WHOLE_FILE_H
#define TESTS_WHOLE_FILE_H

#include "../../examples/example.h"

/* The caller frees it. */
char *read_whole(const char *path, size_t *size);

/* Reads a source, or a driver's binary, and builds it for the first device. */
cl_program program_from_file(const struct machine *machine, const char *path, bool is_binary,
                             const char *options);

#endif
