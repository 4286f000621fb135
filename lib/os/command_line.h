/* The command line that this process was started with, for code that has no main() to ask. */
#ifndef CLCC_OS_COMMAND_LINE_H
#define CLCC_OS_COMMAND_LINE_H

#include "base/buf.h"

/* Appends its words, each with a NUL after it. */
bool command_line_read(struct buf *words);

#endif
