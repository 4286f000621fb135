#include "os/clock.h"

#include "os/windows/clock.h"
#include "os/windows/wide.h"

uint64_t clock_ns(void)
{
    LARGE_INTEGER count;
    LARGE_INTEGER rate;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&rate);
    const uint64_t ticks = (uint64_t)count.QuadPart;
    const uint64_t per_second = (uint64_t)rate.QuadPart;
    return ticks / per_second * NS_PER_SECOND + ticks % per_second * NS_PER_SECOND / per_second;
}

uint64_t clock_wall_ns(void)
{
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    return wall_ns_of((uint64_t)now.dwHighDateTime << 32 | now.dwLowDateTime);
}

void clock_sleep(uint64_t ns)
{
    Sleep((DWORD)((ns + NS_PER_MS - 1) / NS_PER_MS));
}
