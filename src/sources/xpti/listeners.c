/* A listener for each thread that notifies. They hang on a key, since the library has little static TLS. A
 * forked child inherits the forking thread's, with the scopes that it goes on to end. */
#include <pthread.h>

#include "os/pages.h"
#include "sources/xpti/xpti.h"

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t own;
static bool has_key;
static struct list listeners; /* under the guard */
static size_t count;

static void retire(void *listener)
{
    struct guard guard;
    if (!guard_enter(&guard))
        return;
    list_remove(&listeners, &((struct listener *)listener)->link);
    STORE(count, listeners.count, RELAXED);
    pages_put(listener, sizeof(struct listener));
    guard_leave(&guard);
}

static void forget_other_threads(void)
{
    struct listener *listener = pthread_getspecific(own);
    listeners = (struct list){};
    if (listener)
        list_append(&listeners, &listener->link);
    count = listeners.count;
}

static void make_key(void)
{
    if (pthread_key_create(&own, retire) == 0 && pthread_atfork(nullptr, nullptr, forget_other_threads) == 0)
        STORE(has_key, true, RELEASE); /* publishes the key */
}

static NOINLINE struct listener *listener_new(void)
{
    struct guard guard;
    pthread_once(&once, make_key);
    if (!has_key || !guard_enter(&guard))
        return nullptr;
    struct listener *listener = pages_get(sizeof *listener);
    if (listener) {
        list_append(&listeners, &listener->link);
        STORE(count, listeners.count, RELAXED);
    }
    guard_leave(&guard);
    if (!listener || pthread_setspecific(own, listener) == 0)
        return listener;
    retire(listener);
    return nullptr;
}

struct listener *listener_current(void)
{
    struct listener *listener = likely(LOAD(has_key, ACQUIRE)) ? pthread_getspecific(own) : nullptr;
    return likely(listener) ? listener : listener_new();
}

size_t listeners_count(void)
{
    return LOAD(count, RELAXED);
}

bool listeners_have_scope(uint64_t key)
{
    struct guard guard;
    bool found = false;
    if (!guard_enter(&guard))
        return false;
    LIST_EACH (link, &listeners) {
        struct listener *listener = CONTAINER_OF(link, struct listener, link);
        for (uint32_t place = LOAD(listener->depth, RELAXED); place-- && !found;)
            found = LOAD(listener->scopes[place].key, RELAXED) == key;
    }
    guard_leave(&guard);
    return found;
}
