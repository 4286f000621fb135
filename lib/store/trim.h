/* The size limit.
 *
 * Each store appends its size to v1/usage, a list of u64. When their sum passes the limit, or
 * the list grows long, the storer measures the directory, deletes the least recently used files
 * if need be, and starts the list again with the true total. A replaced file counts twice until
 * then, which only makes that happen sooner. */
#ifndef CLCC_STORE_TRIM_H
#define CLCC_STORE_TRIM_H

#include "store/store.h"

struct trim_result {
    uint64_t removed_files;
    uint64_t removed_bytes;
    uint64_t kept_files;
    uint64_t kept_bytes;
};

/* Measures, and deletes until at most `goal` bytes remain, if more than `limit` are there.
 * Temporary files go when they are an hour old. A limit of 0 deletes everything. */
bool trim_store(const char *dir, uint64_t limit, uint64_t goal, struct trim_result *result,
                struct error *error);

/* store_put, within `limit`, where 0 is none. It refuses a file that would drive out all others
 * and then be deleted itself. */
bool trim_put(const char *dir, uint64_t limit, struct digest key, enum item_kind kind,
              struct span bytes, enum publish how, struct error *error);

#endif
