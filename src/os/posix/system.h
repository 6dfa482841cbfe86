/* See os/system.h. */
#pragma once

#include <pthread.h>
#include <signal.h>

#include "base/base.h"

struct lock {
    pthread_mutex_t mutex;
};

struct interruptions {
    sigset_t signals;
    int cancellation, cancellation_type;
};

typedef pthread_mutex_t native_mutex;

/* qemu-user 7 enters a handler with a stack that is not aligned. */
#if defined(__x86_64__)
#define SIGNAL_HANDLER __attribute__((force_align_arg_pointer))
#else
#define SIGNAL_HANDLER
#endif

#define HAS_WIDE_TEXT 0
#define PRINTF_REFUSED "n"

#define THREAD_LOCAL thread_local __attribute__((tls_model("initial-exec")))
#define THREAD_COPY(name) (name)
