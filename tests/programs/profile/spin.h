#pragma once

#include <time.h>

#define NOINLINE __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))
/* After a call, keeps it from becoming a jump. */
#define KEEP_FRAME() __asm__ volatile("")

static inline double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Uses that much CPU time, nearly all of it on the line where it stands. */
#define SPIN(seconds)                                                          \
    for (double end_ = thread_seconds() + (seconds); thread_seconds() < end_;) \
        for (volatile int i_ = 0; i_ < 50000; i_++)                            \
    KEEP_FRAME()
