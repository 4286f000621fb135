/* Reading the time, and sleeping. All times are in nanoseconds. */
#ifndef CLCC_OS_CLOCK_H
#define CLCC_OS_CLOCK_H

#include "base/amount.h"

/* A clock that is never set back, for measuring durations. */
uint64_t clock_ns(void);

/* The time since 1970. */
uint64_t clock_wall_ns(void);

/* A signal may end the sleep early. */
void clock_sleep(uint64_t ns);

#endif
