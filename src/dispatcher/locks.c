#include "dispatcher/locks.h"

#include <pthread.h>

static struct {
    alignas(CACHE_LINE) pthread_mutex_t mutex;
} locks[LOCK_COUNT] = {[0 ... LOCK_COUNT - 1] = {PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP}};

/* The program's own fork handlers may call us while this thread holds every lock. */
static thread_local bool forking __attribute__((tls_model("initial-exec")));

void lock(unsigned number)
{
    if (likely(!forking))
        pthread_mutex_lock(&locks[number].mutex);
}

void unlock(unsigned number)
{
    if (likely(!forking))
        pthread_mutex_unlock(&locks[number].mutex);
}

static void before_fork(void)
{
    for (unsigned number = 0; number < LOCK_COUNT; number++)
        lock(number);
    forking = true;
}

static void after_fork(void)
{
    forking = false;
    for (unsigned number = 0; number < LOCK_COUNT; number++)
        unlock(number);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork, after_fork);
}
