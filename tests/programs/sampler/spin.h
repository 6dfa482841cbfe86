/* Using a known amount of CPU time, in a function of a known name. */
#pragma once

#include <stdio.h>
#include <time.h>

static inline double cpu_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Reading the CPU clock lets the scheduler switch threads between two ticks, so on a busy machine a loop that
 * does it often may never be sampled. This waits for the time left on the wall clock first. */
static inline int is_before(double cpu_end, double *wall_end)
{
    if (cpu_ms(CLOCK_MONOTONIC) < *wall_end)
        return 1;
    double left = cpu_end - cpu_ms(CLOCK_THREAD_CPUTIME_ID);
    *wall_end = cpu_ms(CLOCK_MONOTONIC) + left;
    return left > 0;
}

#define FOR_CPU_MS(ms)                                                          \
    for (double cpu_end = cpu_ms(CLOCK_THREAD_CPUTIME_ID) + (ms), wall_end = 0; \
         is_before(cpu_end, &wall_end);)

/* The name in the assembly keeps the compiler from merging two of these. */
#define SPINNER(name)                                \
    __attribute__((noinline)) void name(double ms)   \
    {                                                \
        FOR_CPU_MS (ms)                              \
            for (int i = 0; i < 50000; i++)          \
                __asm__ volatile("/* " #name " */"); \
    }
