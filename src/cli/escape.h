/* Logs, paths and kernels' names are users' text. They go through here before they are printed, so
 * that none of their bytes can steer a terminal. */
#ifndef CLCC_CLI_ESCAPE_H
#define CLCC_CLI_ESCAPE_H

#include "base/buf.h"

enum escape {
    ESCAPE_LINE,  /* line ends and tabs are escaped too */
    ESCAPE_BLOCK, /* line ends and tabs stay, and CRLF becomes LF */
};

/* Writes control characters, and bytes that are not UTF-8, as \xNN. */
void add_escaped(struct buf *out, struct span text, enum escape how);

/* How many bytes at the start of the text need no escape. */
size_t harmless_prefix(struct span text, enum escape how);

/* The size of the valid UTF-8 character that starts `text`, or 0. */
size_t utf8_next(struct span text, uint32_t *character);

#endif
