/* The floor, and CPU time of the whole process, so that work moved to another thread still counts. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static inline uint64_t ticks(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    uint64_t value;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(value));
    return value;
#endif
}

static inline double cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Lowers `best`, which starts at 0, to the nanoseconds that one of `count` runs of the body takes. */
#define TIME(best, count, body)                             \
    do {                                                    \
        double start = cpu_ns();                            \
        for (long i = 0; i < (count); i++) {                \
            body;                                           \
        }                                                   \
        double each = (cpu_ns() - start) / (double)(count); \
        (best) = (best) && (best) < each ? (best) : each;   \
    } while (0)

/* Two reads of the cycle counter, which any recorder of a begin and an end must make. */
static inline double floor_ns(void)
{
    enum { ROUNDS = 5000000 };
    double start = cpu_ns();
    for (int i = 0; i < ROUNDS; i++) {
        uint64_t first = ticks(), second = ticks();
        __asm__ volatile("" : : "r"(first), "r"(second));
    }
    return (cpu_ns() - start) / ROUNDS;
}

/* A line of /proc/self/status, such as "VmHWM", in KiB. */
static inline long status_kib(const char *key)
{
    char line[256];
    long value = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, key, strlen(key)) == 0)
            value = atol(line + strlen(key) + 1);
    if (status)
        fclose(status);
    return value;
}
