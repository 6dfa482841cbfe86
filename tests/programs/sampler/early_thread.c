/* A library that starts a thread from its constructor, as OpenBLAS does. */
#include <pthread.h>

#include "spin.h"

SPINNER(early)

static pthread_t thread;

static void *work(void *unused)
{
    early(100);
    return unused;
}

__attribute__((constructor)) static void load(void)
{
    pthread_create(&thread, NULL, work, NULL);
}

__attribute__((destructor)) static void unload(void)
{
    pthread_join(thread, NULL);
}
