#pragma once

#include <time.h>

#include "base/base.h"

static inline uint64_t read_clock(clockid_t clock)
{
    struct timespec now = {};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}
