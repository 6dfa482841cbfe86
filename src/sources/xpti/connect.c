/* The subscriber's two entry points, and the choice of what to listen to. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/parse.h"
#include "os/module.h"
#include "recorder/print.h"
#include "sources/xpti/xpti.h"

EXPORT xpti_trace_init xptiTraceInit;
EXPORT xpti_trace_finish xptiTraceFinish;

enum { STREAM_LIMIT = UINT8_MAX + 1 };
/* A type that a tool defines has the tool's number in its high byte. Numbers are given out from 1. */
enum { TOOL_LIMIT = 16 };

struct dispatcher dispatcher;

static struct xpti_stream streams[STREAM_LIMIT]; /* by the dispatcher's number */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_disconnected;

static NOINLINE void take(uint16_t type, unsigned stream, const struct xpti_event *event, uint64_t instance,
                          const void *user_data)
{
    xpti_notify(&(struct notification){&streams[stream], type, event, instance, user_data});
}

/* A callback is not told its stream, so each stream has its own. */
/* clang-format off */
#define SIXTEEN(X, high) \
    X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7) \
    X(high##8) X(high##9) X(high##a) X(high##b) X(high##c) X(high##d) X(high##e) X(high##f)
#define EVERY_STREAM(X) \
    SIXTEEN(X, 0x0) SIXTEEN(X, 0x1) SIXTEEN(X, 0x2) SIXTEEN(X, 0x3) SIXTEEN(X, 0x4) SIXTEEN(X, 0x5) \
    SIXTEEN(X, 0x6) SIXTEEN(X, 0x7) SIXTEEN(X, 0x8) SIXTEEN(X, 0x9) SIXTEEN(X, 0xa) SIXTEEN(X, 0xb) \
    SIXTEEN(X, 0xc) SIXTEEN(X, 0xd) SIXTEEN(X, 0xe) SIXTEEN(X, 0xf)
/* clang-format on */

#define DEFINE_CALLBACK(stream)                                                                 \
    static void callback_##stream(uint16_t type, struct xpti_event *, struct xpti_event *event, \
                                  uint64_t instance, const void *user_data)                     \
    {                                                                                           \
        take(type, stream, event, instance, user_data);                                         \
    }
EVERY_STREAM(DEFINE_CALLBACK)

/* A table would have to be relocated at the start of every program. */
static xpti_callback *callback_of(uint8_t stream)
{
#define CHOOSE_CALLBACK(stream) \
    case stream:                \
        return callback_##stream;
    switch (stream) {
        EVERY_STREAM(CHOOSE_CALLBACK)
    default:
        return nullptr;
    }
}

void xpti_problem(bool *said, const char *format, ...)
{
    struct printed message;
    va_list arguments;
    va_start(arguments, format);
    if (!(said && __atomic_exchange_n(said, true, __ATOMIC_RELAXED)) &&
        print_start(&message, format, arguments)) {
        EMIT(REC_PROBLEM, .data = message.text);
        print_finish(&message);
    }
    va_end(arguments);
}

const char *xpti_resolve(const void *address, const struct wanted_symbol *symbols, size_t count)
{
    struct module module;
    const char *missing = nullptr;
    void *handle = module_find(address, &module)
                       ? dlopen(*module.path ? module.path : nullptr, RTLD_LAZY | RTLD_NOLOAD)
                       : nullptr;
    for (size_t i = 0; i < count; i++) {
        void *found = handle ? dlsym(handle, symbols[i].name) : nullptr;
        if (memcmp(symbols[i].place, &found, sizeof found) != 0) /* other threads may be calling it */
            memcpy(symbols[i].place, &found, sizeof found);
        if (!found && !missing)
            missing = symbols[i].name;
    }
    if (handle)
        dlclose(handle);
    dlerror(); /* the program must not find our failure there */
    return missing;
}

static bool find_dispatcher(const void *caller)
{
    static bool said;
    const struct wanted_symbol needed[] = {
        {"xptiRegisterStream", &dispatcher.register_stream},
        {"xptiRegisterCallback", &dispatcher.register_callback},
        {"xptiUnregisterCallback", &dispatcher.unregister_callback},
        {"xptiLookupString", &dispatcher.lookup_string},
        {"xptiLookupObject", &dispatcher.lookup_object},
        {"xptiForceSetTraceEnabled", &dispatcher.set_enabled},
    };
    const struct wanted_symbol optional[] = {
        {"xptiReleaseEvent", &dispatcher.release_event},
        {"xptiCreateTracepoint", &dispatcher.create_tracepoint},
        {"ittprof_xpti_memory", &dispatcher.memory},
    };
    const char *missing = xpti_resolve(caller, needed, COUNT_OF(needed));
    xpti_resolve(caller, optional, COUNT_OF(optional));
    if (missing)
        xpti_problem(&said, "XPTI was not recorded: its dispatcher is too old to have %s", missing);
    return !missing;
}

bool xpti_is_off(void)
{
    const char *which = getenv("ITTPROF_XPTI");
    return which && strcasecmp(which, "off") == 0;
}

bool xpti_lists_subscriber(bool other)
{
    for (const char *at = getenv("XPTI_SUBSCRIBERS"); at && *at; at += *at == ',') {
        struct text path = {at, strcspn(at, ",")};
        if (path.length && glob_matches(TEXT("*libittprof.so"), path) != other)
            return true;
        at += path.length;
    }
    return false;
}

static bool wants_detail(void)
{
    const char *wish = getenv("ITTPROF_XPTI_DETAIL");
    bool detail = false;
    return wish && parse_switch(wish, &detail) && detail;
}

/* A runtime's debug stream says again what its plain one does, at a higher price. */
static bool is_wanted(struct text name, bool of_runtime)
{
    return !of_runtime ||
           (globs_choose("!*.debug", name) && (wants_detail() || globs_choose("!*.call,!ur,!sycl.pi", name)));
}

static void for_each_type(const struct xpti_stream *stream,
                          enum xpti_result (*change)(uint8_t stream, uint16_t type, xpti_callback *callback))
{
    xpti_callback *callback = callback_of(stream->number);
    for (unsigned type = XPTI_GRAPH_CREATE; type < XPTI_USER_DEFINED; type++)
        change(stream->number, (uint16_t)type, callback);
    for (unsigned tool = 1; tool <= TOOL_LIMIT && !stream->of_runtime; tool++)
        for (unsigned type = XPTI_USER_DEFINED; type <= UINT8_MAX; type++)
            change(stream->number, (uint16_t)(tool << 8 | type), callback);
}

static void subscribe(const char *name, unsigned major, unsigned minor)
{
    struct text text = text_of(name);
    bool of_runtime = globs_choose("sycl,sycl.*,ur,ur.*", text);
    const struct itt_domain *domain = is_wanted(text, of_runtime) ? own_domain(text) : nullptr;
    bool of_ur = text_equal(text, TEXT("ur.call"));
    if (!domain || (domain->id == DOMAIN_OFF && !of_ur))
        return;
    if (text_equal(text, TEXT("sycl.pi")))
        xpti_problem(nullptr, "kernels were not timed: that needs the SYCL runtime of oneAPI 2025 or later");
    uint8_t number = dispatcher.register_stream(name);
    struct xpti_stream *stream = &streams[number];
    if (stream->handle != domain) { /* SYCL announces a stream again while it is in use */
        *stream = (struct xpti_stream){
            .handle = domain,
            .domain = (uint32_t)MAX(domain->id, 0),
            .number = number,
            .of_runtime = of_runtime,
            .of_buffers = text_equal(text, TEXT("sycl.experimental.buffer")),
            .of_ur = of_ur,
            .releases_calls = of_ur && budget_may_release_calls(major, minor),
        };
    }
    for_each_type(stream, dispatcher.register_callback);
}

void xptiTraceInit(unsigned major, unsigned minor, const char *, const char *stream)
{
    int error = errno;
    guest_load();
    /* Finding takes the loader's lock, which a constructor that announces a stream holds as it waits for
     * ours. */
    if (stream && !xpti_is_off() && find_dispatcher(__builtin_return_address(0))) {
        pthread_mutex_lock(&lock);
        if (!is_disconnected) {
            budget_start();
            subscribe(stream, major, minor);
        }
        pthread_mutex_unlock(&lock);
    }
    errno = error;
}

/* Each event is in the recording already. A dispatcher that starts over will give its ids out again. */
void xptiTraceFinish(const char *)
{
    __atomic_fetch_add(&dispatcher.generation, 1, __ATOMIC_RELAXED);
}

void xpti_disconnect(void)
{
    pthread_mutex_lock(&lock);
    is_disconnected = true;
    if (!xpti_lists_subscriber(true))
        dispatcher.set_enabled(false);
    for (size_t i = 0; i < STREAM_LIMIT; i++)
        if (streams[i].handle)
            for_each_type(&streams[i], dispatcher.unregister_callback);
    pthread_mutex_unlock(&lock);
}
