/* Text for people. Logs, paths and kernels' names are users' text: they go through here, so that
 * none of their bytes can steer a terminal. Returned strings are in the tool's arena. */
#ifndef CLCC_PRINT_H
#define CLCC_PRINT_H

#include <stdio.h>

#include "base/buf.h"
#include "base/hash.h"

enum escape {
    ESCAPE_LINE,  /* line ends and tabs too */
    ESCAPE_BLOCK, /* but for them; CRLF becomes LF */
};

/* Writes control characters, and bytes that are not UTF-8, as \xNN. */
void add_escaped(struct buf *out, struct span text, enum escape how);

/* `text` itself when it needs no escape. */
const char *escaped(const char *text);

/* Whether the stream is a terminal that takes escape sequences. */
bool is_terminal(FILE *stream);

/* The size of the valid UTF-8 character that starts `text`, or 0. */
size_t utf8_next(struct span text, uint32_t *character);

const char *format_size(uint64_t bytes);   /* "1.4 MiB" */
const char *format_duration(uint64_t ns);  /* "0.35 ms", "1.20 s", "3 min", "2 days" */
const char *format_ago(uint64_t time_ns);  /* "3 min ago" */
const char *format_time(uint64_t ns);      /* "2026-01-31T09:30:00Z" */
const char *format_key(struct digest key); /* the first 12 digits */
const char *plural(uint64_t count, const char *one, const char *many); /* "1 entry" */

/* "1 cached, 2 compiled": those that are not 0. */
const char *format_counts(const uint64_t *counts, const char *const *words, size_t size);

#endif
