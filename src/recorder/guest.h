/* Living inside another program: one lock, the threads that have called us, and starting over after a fork.
 *
 * Whatever is not a fast path runs under the guard, with signals and cancellation held off, so it is never
 * interrupted, re-entered or left by a longjmp. The lock, the image's number and the lanes sit in memory that
 * a fork wipes. A child thus finds zeros, takes a slow path, and starts afresh there. */
#pragma once

#include <signal.h>

#include "base/list.h"

struct lane;

struct thread {
    struct link link;
    uint32_t image; /* the number of its process image */
    uint32_t tid;
    uint32_t serial; /* from 1 */
    uint32_t hidden; /* open tasks that began while paused */
    bool ignored;
    bool saw_pause;
    struct lane *fast;                 /* what the fast path may write to, if the sink has such a thing */
    _Alignas(16) unsigned char sink[]; /* sink_thread_size bytes */
};

struct locals {
    struct lane *lane; /* never NULL; a closed lane sends the next event down the slow path */
    struct thread *thread;
    bool guarded;
    bool unproven; /* a source's note, which the thread's next event clears */
};

extern _Thread_local struct locals locals __attribute__((tls_model("initial-exec")));

struct guard {
    sigset_t signals;
    int cancellation, error;
};

/* Fails if this thread is inside already, which means that a function we called is interposed and calls us.
 * Starts the recording of this process image if need be. Leaving restores errno. */
bool guard_enter(struct guard *guard);
void guard_leave(const struct guard *guard);

/* Counts the images in this line of forks, and is 0 until the current one has started. */
extern const uint32_t *image_number;

struct thread *thread_start(void);

/* The calling thread's state, if it has any yet. */
static inline struct thread *thread_known(void)
{
    struct thread *thread = locals.thread;
    return thread && thread->tid && thread->image == LOAD(*image_number, RELAXED) ? thread : NULL;
}

/* NULL only without memory, or inside the guard. */
static inline struct thread *thread_current(void)
{
    return likely(thread_known()) ? locals.thread : thread_start();
}

/* Hands the sink those of the next `count` threads that have ended. Needs the guard, as does the next. */
void threads_reap(size_t count);
const struct list *threads_all(void);
