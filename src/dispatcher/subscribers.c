#include "dispatcher/subscribers.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/parse.h"
#include "dispatcher/exports.h"
#include "dispatcher/heap.h"
#include "dispatcher/locks.h"
#include "dispatcher/streams.h"
#include "os/module.h"
#include "os/signals.h"
#include "os/warn.h"

struct subscriber {
    const struct subscriber *next;
    xpti_trace_init *init;
    xpti_trace_finish *finish;
};

enum tracing tracing;

static const struct subscriber end_of_list;
static const struct subscriber *subscribers; /* NULL until they are loaded */
static thread_local bool loading __attribute__((tls_model("initial-exec")));
static unsigned users;
static bool framework_began, framework_ended;

static void complain(const char *path, const char *cause)
{
    sigset_t all, before;
    sigfillset(&all);
    signals_mask(SIG_BLOCK, &all, &before);
    lock(LOCK_STREAMS);
    warn_prepare(); /* each subscriber gets its own warning */
    warn_once("cannot load the XPTI subscriber %.*s: %s", PATH_MAX, path, cause);
    unlock(LOCK_STREAMS);
    signals_mask(SIG_SETMASK, &before, nullptr);
}

/* Intel's dispatcher lies beside the runtime that calls it, and finds a subscriber there by its bare name. */
static const char *locate(const char *name, const void *caller, char beside[PATH_MAX])
{
    struct module module;
    if (strchr(name, '/') || !module_find(caller, &module))
        return name;
    module_path(&module, beside);
    char *slash = strrchr(beside, '/');
    if (!slash || strlen(name) + 1 >= (size_t)(beside + PATH_MAX - slash))
        return name;
    memcpy(slash + 1, name, strlen(name) + 1);
    return access(beside, F_OK) == 0 ? beside : name;
}

/* Binds at once, since a symbol that is missing later would end the program. */
static bool open_subscriber(const char *path, const void *caller, struct subscriber *subscriber)
{
    char beside[PATH_MAX];
    void *library = dlopen(locate(path, caller, beside), RTLD_NOW);
    if (!library) {
        complain(path, dlerror());
        return false;
    }
    subscriber->init = (xpti_trace_init *)dlsym(library, "xptiTraceInit");
    subscriber->finish = (xpti_trace_finish *)dlsym(library, "xptiTraceFinish");
    if (subscriber->init && subscriber->finish)
        return true;
    complain(path,
             subscriber->init ? "it does not export xptiTraceFinish" : "it does not export xptiTraceInit");
    dlerror();    /* the program must not find our failure there */
    return false; /* it stays loaded, since its constructor may have registered a callback */
}

static void append(const struct subscriber **list, const char *path, const void *caller)
{
    struct subscriber opened = {.next = &end_of_list};
    if (!open_subscriber(path, caller, &opened))
        return;
    for (; *list != &end_of_list; list = (const struct subscriber **)&(*list)->next)
        if ((*list)->init == opened.init)
            return;
    uint32_t place = arena_get(ARENA_DATA, sizeof opened);
    if (place)
        *list = memcpy(arena_at(ARENA_DATA, place), &opened, sizeof opened);
    else
        complain(path, strerror(ENOMEM));
}

static const struct subscriber *load_all(const void *caller)
{
    const struct subscriber *list = &end_of_list;
    const char *setting = getenv("XPTI_TRACE_ENABLE"), *paths = getenv("XPTI_SUBSCRIBERS");
    bool enabled = true;
    if (!paths || (setting && *setting && !(parse_switch(setting, &enabled) && enabled)))
        return list;
    for (size_t length; *(paths += strspn(paths, ",")); paths += length) {
        char path[PATH_MAX] = "";
        length = strcspn(paths, ",");
        memcpy(path, paths, MIN(length, sizeof path - 1));
        if (length < sizeof path)
            append(&list, path, caller);
        else
            complain("in XPTI_SUBSCRIBERS", strerror(ENAMETOOLONG));
    }
    return list;
}

static const struct subscriber *first_subscriber(void)
{
    const struct subscriber *first = LOAD(subscribers, ACQUIRE);
    return first ? first : &end_of_list;
}

/* Threads that come at once each load the same libraries, and the first list stands. Waiting for one another
 * could deadlock, since one of them may be in a constructor and hold the loader's lock. */
COLD bool tracing_decide(const void *caller)
{
    if (loading) /* a subscriber's constructor is calling */
        return false;
    if (!LOAD(subscribers, ACQUIRE)) {
        int error = errno;
        loading = true;
        const struct subscriber *list = load_all(caller), *none = nullptr;
        loading = false;
        errno = error;
        /* Publishes the list to first_subscriber(). */
        __atomic_compare_exchange_n(&subscribers, &none, list, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
    }
    enum tracing wanted = first_subscriber() == &end_of_list ? TRACING_OFF : TRACING_ON;
    enum tracing undecided = TRACING_UNDECIDED;
    __atomic_compare_exchange_n(&tracing, &undecided, wanted, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return LOAD(tracing, RELAXED) == TRACING_ON;
}

static void subscribers_init(const char *stream, uint32_t major, uint32_t minor, const char *version)
{
    for (const struct subscriber *each = first_subscriber(); each != &end_of_list; each = each->next)
        each->init(major, minor, version, stream);
}

void subscribers_finish(const char *stream)
{
    for (const struct subscriber *each = first_subscriber(); each != &end_of_list; each = each->next)
        each->finish(stream);
}

static bool is_first_time(bool *done)
{
    return !__atomic_exchange_n(done, true, __ATOMIC_RELAXED);
}

void xptiFrameworkInitialize(void)
{
    __atomic_add_fetch(&users, 1, __ATOMIC_RELAXED);
    tracing_is_on();
}

/* After its last user nothing more reaches the subscribers, whose destructors may be about to run. */
void xptiFrameworkFinalize(void)
{
    unsigned count = LOAD(users, RELAXED);
    while (count &&
           !__atomic_compare_exchange_n(&users, &count, count - 1, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        ;
    if (count == 1)
        xptiReset();
}

/* As with Intel's, the framework's own stream begins before the first stream and ends before the first to
 * end. */
enum xpti_result xptiInitialize(const char *stream, uint32_t major, uint32_t minor, const char *version)
{
    tracing_decide(__builtin_return_address(0));
    if (is_first_time(&framework_began))
        subscribers_init(FRAMEWORK_STREAM_NAME, 1, 0, "1.0.0");
    if (!stream || !version)
        return XPTI_INVALIDARG;
    subscribers_init(stream, major, minor, version);
    return XPTI_SUCCESS;
}

void xptiFinalize(const char *stream)
{
    if (LOAD(framework_began, RELAXED) && is_first_time(&framework_ended))
        subscribers_finish(FRAMEWORK_STREAM_NAME);
    xptiUnregisterStream(stream);
}

bool xptiTraceEnabled(void)
{
    return tracing_is_on();
}

void xptiForceSetTraceEnabled(bool enabled)
{
    STORE(tracing, enabled ? TRACING_ON : TRACING_OFF, RELAXED);
}
