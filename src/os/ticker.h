/* Sends the calling thread a signal each time that it has used some CPU time. Neither kind holds a
 * descriptor, interrupts a system call, or survives fork or exec. Failures leave their cause in errno. */
#pragma once

#include <signal.h>

#include "base/base.h"

/* Stopped when zeroed. */
struct ticker {
    int timer;   /* the kernel's id plus one */
    void *event; /* the mapped page that keeps a perf event alive */
};

/* Counts time in the kernel too, but fires only at the kernel's own ticks, from the very next one on. */
bool ticker_start_timer(struct ticker *ticker, int signal, uint64_t period_ns);
/* Keeps any period, but drops the ticks that fall in the kernel. It uses run_aside(). */
bool ticker_start_event(struct ticker *ticker, int signal, uint64_t period_ns);
/* Any thread may stop it. */
void ticker_stop(struct ticker *ticker);
bool ticker_sent(const siginfo_t *info);
