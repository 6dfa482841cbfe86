/* 1,000 threads of 1 ms each. */
#include <pthread.h>
#include <time.h>

static void *millisecond(void *unused)
{
    for (struct timespec used = {0}; used.tv_nsec < 1000000; clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used))
        for (int i = 0; i < 20000; i++)
            __asm__ volatile("");
    return unused;
}

int main(void)
{
    pthread_t thread;
    for (int i = 0; i < 1000; i++)
        if (pthread_create(&thread, NULL, millisecond, NULL) || pthread_join(thread, NULL))
            return 1;
    return 0;
}
