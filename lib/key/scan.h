/* The include scanner: from a source and its options to the graph of every file that any driver
 * could read for it, and a digest of that graph. docs/key.md gives the rules.
 *
 * Fill a scan_input, call scan_run on a zeroed scan, and scan_free it whatever the result. The
 * scan points into the input's source, options and header table. */
#ifndef CLCC_KEY_SCAN_H
#define CLCC_KEY_SCAN_H

#include "key/scan_graph.h"

/* False, with the cause, when the build cannot be cached. `nodes` then holds what was found. */
bool scan_run(struct scan *scan, const struct scan_input *input, struct cause *cause);

/* For an input that includes nothing: a SPIR-V module, or none at all. */
void scan_skip(struct scan *scan, const struct scan_input *input);

/* Scans with other options. If every include then leads to the same text, that scan replaces this
 * one, and the result is true. */
bool scan_try_options(struct scan *scan, const struct options *options);

/* Scans again. False when any file was touched or any include now resolves differently. */
bool scan_unchanged(const struct scan *scan, struct cause *cause);

void scan_free(struct scan *scan);

/* Appends a header to a record for scan_input. */
void embedded_add(struct buf *embedded, struct span name, struct span text);

#endif
