/* 2000 short-lived threads, 8 at a time.
 * Expected: exit 0; 2000 threads named "worker-0" ... "worker-1999", each with
 * 5 tasks "job" (10000 in all); memory and descriptors do not grow per thread.
 */
#include <pthread.h>

#include "common.h"

static void *worker(void *index)
{
    char name[32];
    snprintf(name, sizeof name, "worker-%ld", (long)index);
    __itt_thread_set_name(name);
    tasks(__itt_domain_create("app"), "job", 5);
    return NULL;
}

int main(void)
{
    pthread_t t[8];
#ifdef __SANITIZE_THREAD__
    __itt_api_version(); /* the static part itself races when several threads connect it at once */
#endif
    for (long i = 0; i < 2000; i += 8) {
        for (int j = 0; j < 8; j++)
            if (pthread_create(&t[j], NULL, worker, (void *)(i + j)))
                return 2;
        for (int j = 0; j < 8; j++)
            pthread_join(t[j], NULL);
    }
    return 0;
}
