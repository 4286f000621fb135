/* Windows counts time in ticks of 100 ns since 1601. */
#ifndef CLCC_OS_WINDOWS_CLOCK_H
#define CLCC_OS_WINDOWS_CLOCK_H

#include <stdint.h>

static inline uint64_t wall_ns_of(uint64_t ticks)
{
    const uint64_t ticks_in_1970 = UINT64_C(116444736000000000);
    return ticks > ticks_in_1970 ? (ticks - ticks_in_1970) * 100 : 0;
}

#endif
