/* main returns while 4 pool threads are still tracing.
 * Expected: exit 0; nothing on stdout; 10 tasks "main"; any number of tasks
 * "pool", at most one unfinished per thread; no other name or domain.
 */
#include <pthread.h>
#include <unistd.h>

#include "common.h"

static void *pool(void *unused)
{
    for (;;)
        tasks(__itt_domain_create("app"), "pool", 100);
    return unused;
}

int main(void)
{
    pthread_t t;
    tasks(__itt_domain_create("app"), "main", 10);
    for (int i = 0; i < 4; i++)
        pthread_create(&t, NULL, pool, NULL);
    usleep(2000);
    return 0;
}
