/* Tickers, which send the calling thread a signal each time that it has used some CPU time or taken some page
 * faults, and a log of those faults. None holds a descriptor, interrupts a system call, or survives fork or
 * exec. Failures leave their cause in errno. */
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
/* Counts page faults in place of time. It uses run_aside() too. */
bool ticker_start_faults(struct ticker *ticker, int signal, uint64_t period);
/* Any thread may stop it. */
void ticker_stop(struct ticker *ticker);
bool ticker_sent(const siginfo_t *info);

/* A page fault of a thread's own code, which the kernel served from memory. */
struct fault {
    uintptr_t pc, address;
    uint64_t size; /* of the page that is there now; before Linux 5.11, of a small page */
};

/* A log drops what comes while it holds this many. */
enum { FAULT_LOG_LENGTH = 128 };

/* Of the calling thread, or NULL. It uses run_aside(). A forked child must not touch it. */
void *fault_log_open(void);
/* Empties it into `faults`, which may be NULL, and returns their number. For one caller at a time. */
size_t fault_log_read(void *log, struct fault *faults);
void fault_log_close(void *log);
