/* In the place of os/linux, for the drop-in alone: POSIX, and the three calls of native.h. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "os/aside.h"
#include "os/clock.h"
#include "os/pages.h"
#include "os/portable/native.h"
#include "os/posix/kernel.h"
#include "os/process.h"
#include "os/signals.h"

/* There is no way to get descriptors of one's own. */
bool run_aside(bool (*work)(void *argument), void *argument)
{
    return work(argument);
}

bool clock_counter_is_trusted(void)
{
    return false;
}

void clock_sleep(uint64_t ns)
{
    int cancellation;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    nanosleep(&(struct timespec){(time_t)(ns / SECOND), (long)(ns % SECOND)}, nullptr);
    pthread_setcancelstate(cancellation, nullptr);
}

void kernel_keep_from_children(void *pages, size_t size)
{
    minherit(pages, size, INHERIT_NONE);
}

void kernel_wish_large_pages(void *, size_t)
{
}

void *pages_get_unforked(size_t size)
{
    void *pages = pages_get(size);
    if (pages)
        minherit(pages, size, INHERIT_ZERO);
    return pages;
}

void pages_drop(void *pages, size_t size)
{
    madvise(pages, size, MADV_DONTNEED);
}

/* Without MAP_FIXED the place is a wish, which is granted if it is free. */
bool pages_reserve(void *pages, size_t size)
{
    void *got = pages_anonymous(pages, size, MAP_PRIVATE);
    if (got && got != pages)
        pages_put(got, size);
    return got == pages;
}

void pages_prefault(void *pages, size_t size)
{
    posix_madvise(pages, size, POSIX_MADV_WILLNEED);
}

const char *process_variable(const char *name)
{
    return getuid() == geteuid() && getgid() == getegid() ? getenv(name) : nullptr;
}

/* A handler that is registered during exit need not run. */
void process_after_destructors(void (*handler)(void *), void *argument)
{
    handler(argument);
}

uint32_t thread_id(void)
{
    long tid = 0;
    thr_self(&tid);
    return (uint32_t)tid;
}

bool thread_is_gone(uint32_t tid)
{
    return thr_kill(tid, 0) != 0 && errno == ESRCH;
}

int signals_mask(int how, const sigset_t *set, sigset_t *old)
{
    int error = pthread_sigmask(how, set, old);
    return error ? (errno = error, -1) : 0;
}
