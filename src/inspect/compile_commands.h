/* Writing compile_commands.json, from which clangd learns how to read each file. */
#ifndef CLCC_INSPECT_COMPILE_COMMANDS_H
#define CLCC_INSPECT_COMPILE_COMMANDS_H

#include "build/request.h"

/* Writes a command of clang's for each file, with the device's macros. The commands
 * that the file has for other files are kept. It exits if the file is there and is no such list. */
void compile_commands_write(const char *path, char *const *files, size_t count,
                            const struct request *request, const struct device *device);

#endif
