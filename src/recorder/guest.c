#include "recorder/guest.h"

#include <errno.h>

#include "base/memory.h"
#include "base/mend.h"
#include "os/pages.h"
#include "os/races.h"
#include "os/warn.h"
#include "recorder/arena.h"
#include "recorder/emit.h"
#include "recorder/sink.h"

/* More than one, so that finding the threads that have ended keeps ahead of making new ones. */
enum { REAPED_FOR_EACH_NEW = 4 };

THREAD_LOCAL struct thread_locals guest_locals = {.lane = &closed_lane};

/* Zeroed by a fork, which is also a free lock. */
static struct image {
    struct lock lock;
    uint32_t number;
    struct list threads; /* those checked for life longest ago come first */
    uint32_t serials;
} *image;

const uint32_t *image_number;
static uint32_t images;
static bool leaves_quietly, keeps_threads;
static void (*recover_sink)(struct thread *victim);

void guard_on_abandon(void (*recover)(struct thread *victim))
{
    recover_sink = recover;
}

/* Names and memory are sound after each store, as they must be for a fork. What the victim owned is leaked.
 * Ids are used again, so more than one of the threads may have its id. */
static COLD void take_over(uint32_t tid)
{
    if (!image->number || !recover_sink)
        return;
    list_mend(&image->threads);
    recover_sink(nullptr);
    LIST_EACH (link, &image->threads) {
        struct thread *thread = CONTAINER_OF(link, struct thread, link);
        if (thread->tid == tid && thread != locals.thread) {
            list_remove(&image->threads, link);
            recover_sink(thread);
        }
    }
}

bool guard_enter(struct guard *guard)
{
    if (locals.guarded || !image)
        return false;
    guard->error = errno;
    interruptions_hold(&guard->before);
    locals.guarded = true;
    locals.lane = &closed_lane;
    race_checks_off();
    uint32_t killed = lock_take(&image->lock);
    if (unlikely(killed))
        take_over(killed);
    if (!image->number) {
        memory_start(sink_has_lanes);
        sink_start();
        STORE(image->number, ++images, RELEASE);
    }
    return true;
}

void guard_leave(const struct guard *guard)
{
    lock_release(&image->lock);
    race_checks_on();
    locals.guarded = false;
    errno = guard->error;
    interruptions_allow(&guard->before);
}

/* Asking the kernel who is gone needs no thread-key destructor, so it cannot come before a thread's last
 * call, and a thread's first call needs no malloc. */
void threads_reap(size_t count)
{
    if (LOAD(keeps_threads, RELAXED))
        return;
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

void threads_keep(void)
{
    STORE(keeps_threads, true, RELAXED);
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
        return nullptr;
    if (!thread_known()) { /* a signal handler may have come first */
        threads_reap(REAPED_FOR_EACH_NEW);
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
    *image = (struct image){};
    locals = (struct thread_locals){.lane = &closed_lane};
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
    interruptions_prepare();
    warn_prepare();
    race_checks_off();
    image = pages_get_unforked(sizeof *image);
    race_checks_on();
    if (image) {
        image_number = &image->number;
        process_on_fork(forget_parent);
        process_on_exit(settle, nullptr);
    }
    errno = error;
}

__attribute__((destructor)) static void unload(void)
{
    if (image)
        process_after_destructors(settle, image);
}
