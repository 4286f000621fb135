/* The size limit.
 *
 * Each store appends its size to v1/usage, a list of u64, and adds the list up. When the sum passes
 * the limit, the storer measures the directory, deletes the least recently used files if need be,
 * and starts the list again with the true total. A replaced file counts twice until then, which
 * only makes that happen sooner. A long list is replaced by its sum.
 *
 * A part of the limit is set aside for the journal and that list. */
#ifndef CLCC_STORE_TRIM_H
#define CLCC_STORE_TRIM_H

#include "store/store.h"

struct trim_result {
    uint64_t removed_files;
    uint64_t removed_bytes;
    uint64_t kept_files;
    uint64_t kept_bytes;
};

struct trim_rule {
    uint64_t limit;      /* nothing goes for its size unless more than this is there; 0: all goes */
    uint64_t goal;       /* then, until at most this remains */
    uint64_t max_age_ns; /* what has been unused for longer goes in any case; 0: no such age */
};

/* Measures, and deletes. Temporary files and locks go when they are an hour old. */
bool trim_store(const char *dir, struct trim_rule rule, struct trim_result *result,
                struct error *error);

/* How long the journal may grow under a limit. */
uint64_t trim_journal_size(uint64_t limit);

/* store_put, within `limit`, where 0 is none. It refuses a file that would drive out all others
 * and then be deleted itself. */
bool trim_put(const char *dir, uint64_t limit, struct digest key, enum item_kind kind,
              struct span bytes, enum publish how, struct error *error);

#endif
