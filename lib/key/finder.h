/* The part of a scan that finds the files which an include can name, on the disk and among the
 * embedded headers, and adds them to the graph. All its memory is in the scan's arena. */
#ifndef CLCC_KEY_FINDER_H
#define CLCC_KEY_FINDER_H

#include "key/scan_graph.h"

struct finder {
    struct scan *scan;
    struct arena *arena;
    struct header_table *headers;
    struct cause *cause;
    struct map statuses; /* path -> struct file_status, so that each path is asked about once */
    struct map nodes;    /* file and folder -> node */
    struct map embedded; /* tidy name -> struct embedded */
    uint64_t bytes;
};

/* Makes the source the first node of the scan. Whenever a call fails, `cause` says why. */
bool finder_start(struct finder *finder, struct scan *scan, struct header_table *headers,
                  struct cause *cause);

/* Gives the node this edge, with every file that a driver could take for it, if there is any. */
bool finder_resolve(struct finder *finder, struct scan_node *node, struct scan_edge edge);

#endif
