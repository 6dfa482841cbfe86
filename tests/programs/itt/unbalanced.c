/* Ends without a begin, an end on another thread, and a begin without an end.
 * Expected: exit 0; complete tasks "ok" (1) and "inner" (1); "open" (1) marked
 * unfinished and holding "inner"; 4 stray ends counted, closing nothing.
 */
#include <pthread.h>

#include "common.h"

static void *other(void *d)
{
    __itt_task_end((__itt_domain *)d);
    return NULL;
}

int main(void)
{
    pthread_t t;
    __itt_domain *d = __itt_domain_create("app");
    for (int i = 0; i < 3; i++)
        __itt_task_end(d);
    tasks(d, "ok", 1);
    __itt_task_begin(d, __itt_null, __itt_null, __itt_string_handle_create("open"));
    pthread_create(&t, NULL, other, d);
    pthread_join(t, NULL);
    tasks(d, "inner", 1);
    return 0;
}
