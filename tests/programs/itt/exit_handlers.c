/* Tracing from a constructor, a thread-key destructor, an atexit handler
 * registered before the first ITT call, and a static destructor.
 * Expected: exit 0; nothing on stdout; one task each of "ctor", "main",
 * "key_dtor", "atexit" and "dtor".
 */
#include <pthread.h>

#include "common.h"

static __itt_domain *dom;
static pthread_key_t key;

static void at_exit(void)
{
    tasks(dom, "atexit", 1);
}
static void key_dtor(void *name)
{
    tasks(dom, name, 1);
}
__attribute__((destructor)) static void dtor(void)
{
    tasks(dom, "dtor", 1);
}

__attribute__((constructor)) static void ctor(void)
{
    atexit(at_exit);
    dom = __itt_domain_create("app");
    tasks(dom, "ctor", 1);
}

static void *thread(void *unused)
{
    pthread_setspecific(key, "key_dtor");
    return unused;
}

int main(void)
{
    pthread_t t;
    tasks(dom, "main", 1);
    pthread_key_create(&key, key_dtor);
    pthread_create(&t, NULL, thread, NULL);
    pthread_join(t, NULL);
    return 0;
}
