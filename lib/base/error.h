/* How internal calls fail: they return false and fill a struct error with the kind of fault and a
 * message that names the path and the cause. The pointer may be NULL where nobody will read it. */
#ifndef CLCC_BASE_ERROR_H
#define CLCC_BASE_ERROR_H

#include "base/span.h"

enum fault {
    FAULT_NONE,
    FAULT_ABSENT,
    FAULT_CORRUPT,
    FAULT_TOO_NEW,
    FAULT_TOO_LARGE,
    FAULT_INVALID,
    FAULT_MEMORY,
    FAULT_SYSTEM,
};

enum {
    MESSAGE_SIZE = 1024
};

struct error {
    enum fault fault;
    char text[MESSAGE_SIZE];
};

/* Each returns false, so that a caller can `return fail(...)`. */
bool fail(struct error *error, enum fault fault, const char *format, ...) PRINTF_LIKE(3, 4);
bool fail_memory(struct error *error);

/* "cannot VERB PATH: the text of errno". */
bool fail_errno(struct error *error, const char *verb, const char *path);

#endif
