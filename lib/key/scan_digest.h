/* The last part of a scan, which hashes the include graph. */
#ifndef CLCC_KEY_SCAN_DIGEST_H
#define CLCC_KEY_SCAN_DIGEST_H

#include "key/scan_graph.h"

/* Sets the `digest` of a scan whose graph is complete. */
bool scan_digest(struct scan *scan, struct cause *cause);

#endif
