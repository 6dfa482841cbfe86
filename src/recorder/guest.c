#include "recorder/guest.h"

#include <errno.h>
#include <pthread.h>

#include "base/memory.h"
#include "os/pages.h"
#include "os/process.h"
#include "os/races.h"
#include "os/signals.h"
#include "os/warn.h"
#include "recorder/arena.h"
#include "recorder/emit.h"
#include "recorder/sink.h"

_Thread_local struct locals locals = {.lane = &closed_lane};

/* Zeroed by a fork, which is also an unlocked mutex. */
static struct image {
    pthread_mutex_t lock;
    uint32_t number;
    struct list threads; /* those checked for life longest ago come first */
    uint32_t serials;
} * image;

const uint32_t *image_number;
static uint32_t images;
static sigset_t held_signals;
static bool leaves_quietly;

bool guard_enter(struct guard *guard)
{
    if (locals.guarded || !image)
        return false;
    guard->error = errno;
    /* A cancellation signal that is already on its way heeds only the type. */
    pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &guard->cancellation_type);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard->cancellation);
    signals_mask(SIG_BLOCK, &held_signals, &guard->signals);
    locals.guarded = true;
    locals.lane = &closed_lane;
    race_checks_off();
    pthread_mutex_lock(&image->lock);
    if (!image->number) {
        memory_start(sink_has_lanes);
        sink_start();
        STORE(image->number, ++images, RELEASE);
    }
    return true;
}

void guard_leave(const struct guard *guard)
{
    pthread_mutex_unlock(&image->lock);
    race_checks_on();
    locals.guarded = false;
    errno = guard->error;
    signals_mask(SIG_SETMASK, &guard->signals, NULL);
    pthread_setcancelstate(guard->cancellation, NULL);
    pthread_setcanceltype(guard->cancellation_type, NULL);
}

/* Asking the kernel who is gone needs no thread-key destructor, so it cannot come before a thread's last
 * call, and a thread's first call needs no malloc. */
void threads_reap(size_t count)
{
    for (count = MIN(count, image->threads.count); count; count--) {
        struct thread *thread = CONTAINER_OF(image->threads.first, struct thread, link);
        list_remove(&image->threads, &thread->link);
        if (thread == locals.thread || !thread_is_gone(thread->tid)) {
            list_append(&image->threads, &thread->link);
            continue;
        }
        (void)LOAD(thread->fast, ACQUIRE); /* pairs with the thread's last slow event */
        sink_thread_end(thread);
        memory_put(thread, sizeof *thread + sink_thread_size);
    }
}

bool image_has_started(void)
{
    return image && LOAD(image->number, ACQUIRE); /* pairs with the end of sink_start() */
}

void guest_leave_quietly(void)
{
    STORE(leaves_quietly, true, RELAXED);
}

const struct list *threads_all(void)
{
    return &image->threads;
}

struct thread *thread_start(void)
{
    struct guard guard;
    if (!guard_enter(&guard))
        return NULL;
    if (!thread_known()) { /* a signal handler may have come first */
        threads_reap(4);
        struct thread *thread = locals.thread = memory_get(sizeof *thread + sink_thread_size);
        if (thread) {
            thread->image = image->number;
            thread->tid = thread_id();
            thread->serial = ++image->serials;
            list_append(&image->threads, &thread->link);
            sink_thread_start(thread);
        }
    }
    guard_leave(&guard);
    return locals.thread;
}

/* Where the system does not wipe the memory itself. */
static void forget_parent(void)
{
    *image = (struct image){0};
    locals = (struct locals){.lane = &closed_lane};
}

static void settle(void *last)
{
    struct guard guard;
    if (!image_has_started() || LOAD(leaves_quietly, RELAXED) || !guard_enter(&guard))
        return;
    threads_reap(SIZE_MAX);
    sink_settle(last);
    guard_leave(&guard);
}

__attribute__((constructor(102))) void guest_load(void)
{
    if (image)
        return;
    int error = errno;
    sigfillset(&held_signals);
    signals_spare_faults(&held_signals);
    warn_prepare();
    race_checks_off();
    image = pages_get_unforked(sizeof *image);
    race_checks_on();
    if (image) {
        image_number = &image->number;
        pthread_atfork(NULL, NULL, forget_parent);
        /* If a destructor has just loaded us, ours will not run, and this is all there is. */
        __cxa_atexit(settle, NULL, NULL);
    }
    errno = error;
}

/* A handler that is registered now runs after the destructors of all libraries. */
__attribute__((destructor)) static void unload(void)
{
    if (image)
        __cxa_atexit(settle, image, NULL);
}
