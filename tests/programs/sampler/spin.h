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

#define FOR_CPU_MS(ms) \
    for (double end = cpu_ms(CLOCK_THREAD_CPUTIME_ID) + (ms); cpu_ms(CLOCK_THREAD_CPUTIME_ID) < end;)

/* The name in the assembly keeps the compiler from merging two of these. */
#define SPINNER(name)                                \
    __attribute__((noinline)) void name(double ms)   \
    {                                                \
        FOR_CPU_MS (ms)                              \
            for (int i = 0; i < 50000; i++)          \
                __asm__ volatile("/* " #name " */"); \
    }
