/* Living inside another program: one lock, the threads that have called us, and starting over after a fork.
 *
 * Whatever is not a fast path runs under the guard, with signals and cancellation held off, so it is never
 * interrupted, re-entered or left by a longjmp. The lock, the image's number and the lanes sit in memory that
 * a fork wipes. A child thus finds zeros, takes a slow path, and starts afresh there. */
#pragma once

#include "base/list.h"
#include "os/lock.h"
#include "os/process.h"

struct lane;

struct thread {
    struct link link;
    uint32_t image; /* the number of its process image */
    uint32_t tid;
    uint32_t serial; /* from 1 */
    uint32_t hidden; /* open tasks that began while paused */
    bool ignored;
    bool saw_pause;
    struct lane *fast;                /* what the fast path may write to, if the sink has such a thing */
    alignas(16) unsigned char sink[]; /* sink_thread_size bytes */
};

struct thread_locals {
    struct lane *lane; /* never NULL; a closed lane sends the next event down the slow path */
    struct thread *thread;
    bool guarded;
    bool has_called; /* the program has, on this thread; samples do not count */
    bool unproven;   /* a source's note, which the thread's next event clears */
};

extern THREAD_LOCAL struct thread_locals guest_locals;
#define locals THREAD_COPY(guest_locals)

struct guard {
    struct interruptions before;
    int error;
};

/* Fails if this thread is inside already, which means that a function we called is interposed and calls us.
 * Starts the recording of this process image if need be. Leaving restores errno. */
bool guard_enter(struct guard *guard);
void guard_leave(const struct guard *guard);
/* Has the next thread to enter call `recover` if one was killed inside, as happens on Windows: first with
 * NULL, for what threads share, and then with the victim, which is no longer among the threads. */
void guard_on_abandon(void (*recover)(struct thread *victim));

/* Counts the images in this line of forks, and is 0 until the current one has started. */
extern const uint32_t *image_number;

/* Runs by itself on loading. It is for whoever is called earlier, by another library's constructor. */
void guest_load(void);
/* Whether the sink has started in this process image. */
bool image_has_started(void);
/* Makes no system call at exit, and so leaves the file as a killed process would. */
void guest_leave_quietly(void);

struct thread *thread_start(void);

/* The calling thread's state, if it has any yet. */
static inline struct thread *thread_known(void)
{
    struct thread *thread = locals.thread;
    return thread && thread->tid && thread->image == LOAD(*image_number, RELAXED) ? thread : nullptr;
}

/* NULL only without memory, or inside the guard. */
static inline struct thread *thread_current(void)
{
    return likely(thread_known()) ? locals.thread : thread_start();
}

/* The number of this process image, which is started if need be; 0 if there is no current thread. */
static inline uint32_t image_current(void)
{
    const struct thread *thread = thread_current();
    return thread ? thread->image : 0;
}

/* Hands the sink those of the next `count` threads that have ended. Needs the guard, as does the next. */
void threads_reap(size_t count);
const struct list *threads_all(void);
/* From now on the kernel is not asked which threads have ended. Needs no guard. */
void threads_keep(void);
