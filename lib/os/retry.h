/* For the rest of lib/os. glibc has a macro like this one, but musl does not. */
#ifndef CLCC_OS_RETRY_H
#define CLCC_OS_RETRY_H

#include <errno.h>

/* Repeats a system call until no signal interrupts it, and gives its result. */
#define UNINTERRUPTED(call)                                                                        \
    __extension__({                                                                                \
        __typeof__(call) result_;                                                                  \
        while ((result_ = (call)) == -1 && errno == EINTR)                                         \
            continue;                                                                              \
        result_;                                                                                   \
    })

#endif
