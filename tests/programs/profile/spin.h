#pragma once

#include "sampler/spin.h"

#define NOINLINE __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))
/* After a call, keeps it from becoming a jump. */
#define KEEP_FRAME() __asm__ volatile("")

/* Uses that much CPU time, nearly all of it on the line where it stands. */
#define SPIN(seconds)                                      \
    FOR_CPU_MS (1e3 * (seconds))                           \
        for (volatile int i_ = 0; i_ < 50000; i_ = i_ + 1) \
    KEEP_FRAME()
