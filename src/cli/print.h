/* Text for people. The strings that come back are in the tool's arena. */
#ifndef CLCC_CLI_PRINT_H
#define CLCC_CLI_PRINT_H

#include <stddef.h>
#include <stdio.h>

#include "base/buf.h"
#include "base/hash.h"
#include "cli/escape.h"

/* Escapes a text for printing on one line. If it needs no escape, it is not copied. */
const char *escaped(const char *text);

/* Whether the stream is a terminal that takes escape sequences. */
bool is_terminal(FILE *stream);

/* "1.4 MiB" */
const char *format_size(uint64_t bytes);
/* "0.35 ms", "1.20 s", "3 min", "2 days" */
const char *format_duration(uint64_t ns);
/* "3 min ago" */
const char *format_ago(uint64_t time_ns);
/* "2026-01-31T09:30:00Z" */
const char *format_time(uint64_t ns);
/* the first 12 digits */
const char *format_key(struct digest key);
/* "1 entry" */
const char *plural(uint64_t count, const char *one, const char *many);

/* "a, b, c" */
const char *format_list(const char *const *texts, size_t count);

/* Lists the counts that are not 0, as in "1 cached, 2 compiled". */
const char *format_counts(const uint64_t *counts, const char *const *words, size_t size);

/* ---- Progress ----
 *
 * One line of progress on stderr, if that is a terminal. See also tool_erase_progress and
 * `logs_progress`. */

void progress_show(size_t done, size_t total, const char *what);

#endif
