#include "os/process.h"

#include <pthread.h>
#include <unistd.h>

uint32_t process_id(void)
{
    return (uint32_t)getpid();
}

static struct handlers {
    void (*before)(void), (*in_parent)(void), (*in_child)(void);
} handlers[4]; /* one for each caller of the next two */
static size_t handler_count;

void process_around_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    pthread_atfork(before, in_parent, in_child);
    handlers[__atomic_fetch_add(&handler_count, 1, __ATOMIC_RELAXED)] =
        (struct handlers){before, in_parent, in_child};
}

void process_on_fork(void (*in_child)(void))
{
    process_around_fork(nullptr, nullptr, in_child);
}

static void run(void (*handler)(void))
{
    if (handler)
        handler();
}

int process_fork_by(int (*bare_fork)(void))
{
    for (size_t i = COUNT_OF(handlers); i--;)
        run(handlers[i].before);
    int child = bare_fork();
    for (size_t i = 0; i < COUNT_OF(handlers); i++)
        run(child ? handlers[i].in_parent : handlers[i].in_child);
    return child;
}

/* The linker's -z nodelete keeps the library. If a destructor has just loaded it, its own will not run. */
void process_on_exit(void (*handler)(void *), void *argument)
{
    __cxa_atexit(handler, argument, nullptr);
}
