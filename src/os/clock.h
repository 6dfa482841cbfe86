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

uint64_t clock_monotonic(void);

/* The cheapest count that goes up by one to five each nanosecond. It is no clock to record by. */
static inline uint64_t clock_rough(void)
{
#if defined(__x86_64__)
    return clock_counter();
#else
    return clock_monotonic();
#endif
}

/* Keeps the processor from reading the counter before the loads that come first have their values. The next
 * reading is then later than any that another thread took before storing them. */
static inline void clock_fence(void)
{
#if defined(__x86_64__)
    __builtin_ia32_lfence();
#else
    __asm__ volatile("dsb ld; isb" ::: "memory");
    /* This counter may stand still for 40 ns. */
    for (uint64_t ticks = clock_counter(); clock_counter() == ticks;)
        continue;
#endif
}

/* Whether the kernel finds the counter steady and equal on all processors, and ITTPROF_CLOCK does not object.
 * Runs aside. */
bool clock_counter_is_trusted(void);
uint64_t clock_wall(void);
/* The CPU time of a thread of this process, where 0 is the caller. 0 if the thread is gone. */
uint64_t clock_thread_cpu(uint32_t tid);
uint64_t clock_process_cpu(void);
/* Reads the counter and CLOCK_MONOTONIC as nearly together as it can. */
void clock_read_both(uint64_t *ticks, uint64_t *ns);
void clock_sleep(uint64_t ns);

enum { CLOCK_STAMP_SIZE = 16 };

/* The seconds by which local time is ahead of UTC. */
int64_t clock_zone_offset(void);
/* Looks up the time zone for clock_stamp(), which is then safe in a signal handler and after a fork. */
void clock_learn_zone(void);
/* The local time as YYYYMMDD_HHMMSS. */
void clock_stamp(char stamp[CLOCK_STAMP_SIZE]);

/* CLOCK_MONOTONIC for the price of the counter. Each reading goes on from a true one of the last few
 * microseconds, so it is within some tens of nanoseconds. For one thread and one depth of signal handlers. */
struct quick_clock {
    uint64_t ticks, ns, rate; /* the rate is nanoseconds in 2^32 ticks, or 0 while there is no true reading */
};

/* Until this is called, which needs a trusted counter, every reading is a true one. */
void quick_clock_enable(void);
uint64_t quick_clock_renew(struct quick_clock *clock);

static inline uint64_t quick_clock_read(struct quick_clock *clock)
{
    enum { TRUSTED_NS = 20000 };
    uint64_t ticks = clock->rate ? clock_counter() - clock->ticks : UINT64_MAX,
             ns = ticks * clock->rate >> 32;
    return likely(ticks < 1 << 20 && ns < TRUSTED_NS) ? clock->ns + ns : quick_clock_renew(clock);
}
