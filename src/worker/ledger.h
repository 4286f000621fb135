/* What doing jobs has cost, for `clcc stats`. It is a record in the file DIR/v1/worker. */
#ifndef CLCC_WORKER_LEDGER_H
#define CLCC_WORKER_LEDGER_H

#include "base/error.h"

#include <stdint.h>

struct ledger {
    uint64_t processor_ns;
    uint64_t done;      /* jobs */
    uint64_t discarded; /* jobs that were deleted because too many were waiting */
};

/* A ledger that is missing or damaged reads as zeros. */
struct ledger ledger_read(void);

/* `lock` is from jobs_open_lock. A failure only loses the counts. */
void ledger_add(int lock, struct ledger more);

bool ledger_clear(struct error *error);

#endif
