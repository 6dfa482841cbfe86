#pragma once

#include "base/base.h"

/* The processor's cycle counter. It is a clock only where clock_counter_is_trusted(). */
static ALWAYS_INLINE uint64_t clock_counter(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
#error "ittprof runs on x86-64 and aarch64"
#endif
}

/* Whether the kernel finds the counter steady and equal on all processors. */
bool clock_counter_is_trusted(void);
uint64_t clock_monotonic(void);
uint64_t clock_wall(void);
/* The CPU time of a thread of this process, where 0 is the caller. 0 if the thread is gone. */
uint64_t clock_thread_cpu(uint32_t tid);
uint64_t clock_process_cpu(void);
/* Reads the counter and CLOCK_MONOTONIC as nearly together as it can. */
void clock_read_both(uint64_t *ticks, uint64_t *ns);
void clock_sleep(uint64_t ns);

enum { CLOCK_STAMP_SIZE = 16 };

/* Looks up the time zone for clock_stamp(), which is then safe in a signal handler and after a fork. */
void clock_learn_zone(void);
/* The local time as YYYYMMDD_HHMMSS. */
void clock_stamp(char stamp[CLOCK_STAMP_SIZE]);
