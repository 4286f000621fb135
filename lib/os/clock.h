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

/* Sleeps between two looks at something that has been waited for that long. The naps grow with the
 * wait, but add little to it. */
static inline void clock_nap(uint64_t waited_ns)
{
    const uint64_t length = NS_PER_MS / 4 + waited_ns / 20;
    clock_sleep(length < 20 * NS_PER_MS ? length : 20 * NS_PER_MS);
}

#endif
