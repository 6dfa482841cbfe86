#include "os/clock.h"

#include "os/posix/clock.h"

uint64_t clock_monotonic(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t clock_wall(void)
{
    return read_clock(CLOCK_REALTIME);
}

int64_t clock_zone_offset(void)
{
    struct tm local;
    return localtime_r(&(time_t){time(nullptr)}, &local) ? local.tm_gmtoff : 0;
}
