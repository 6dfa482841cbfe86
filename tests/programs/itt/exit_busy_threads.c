/* main returns while 4 pool threads are still tracing.
 * Expected: exit 0; nothing on stdout; 10 tasks "main"; at least 100 tasks
 * "pool", at most one unfinished per thread; no other name or domain.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "common.h"

static atomic_bool is_busy;

static void *pool(void *unused)
{
    for (;;) {
        tasks(__itt_domain_create("app"), "pool", 100);
        atomic_store(&is_busy, 1);
    }
    return unused;
}

int main(void)
{
    pthread_t t;
    tasks(__itt_domain_create("app"), "main", 10);
    for (int i = 0; i < 4; i++)
        pthread_create(&t, NULL, pool, NULL);
    do
        usleep(2000);
    while (!atomic_load(&is_busy));
    return 0;
}
