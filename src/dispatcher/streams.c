/* Streams, the types that tools define, and callbacks. A callback is switched off and never unlinked, so
 * notifying takes no lock, and a callback may register and unregister others. */
#include "dispatcher/streams.h"

#include "dispatcher/blobs.h"
#include "dispatcher/exports.h"
#include "dispatcher/locks.h"
#include "dispatcher/subscribers.h"

enum { BYTE_VALUES = 256, NO_NUMBER = 255 };

struct listener {
    struct listener *next;
    xpti_callback *active; /* NULL while it is off */
    xpti_callback *callback;
    bool forgotten; /* off, and answers as if it had never been registered */
};

/* By a type's high byte, which is its tool's number, then by stream, then by the low byte. */
static struct listener **lists[BYTE_VALUES][BYTE_VALUES];
static uint32_t active_counts[BYTE_VALUES]; /* by stream */
static unsigned last_stream = FRAMEWORK_STREAM, last_tool;

static NOINLINE uint8_t assign_number(uint8_t *number, unsigned *last)
{
    lock(LOCK_STREAMS);
    if (!*number)
        STORE(*number, (uint8_t)(*last + 1 < NO_NUMBER ? ++*last : NO_NUMBER), RELAXED);
    unlock(LOCK_STREAMS);
    return LOAD(*number, RELAXED);
}

/* 0 if the string names no stream. */
static uint8_t stream_number(uint32_t string)
{
    if (text_equal(string_text(string), TEXT(FRAMEWORK_STREAM_NAME)))
        return FRAMEWORK_STREAM;
    return string ? LOAD(blob_at(string)->stream, RELAXED) : 0;
}

uint8_t xptiRegisterStream(const char *name)
{
    uint32_t string = string_add_usual(text_of(name));
    if (!string)
        return NO_NUMBER;
    uint8_t number = stream_number(string);
    return number ? number : assign_number(&blob_at(string)->stream, &last_stream);
}

uint16_t xptiRegisterUserDefinedTracePoint(const char *tool, uint8_t type)
{
    uint32_t string = string_add(text_of(tool));
    uint8_t number = string ? assign_number(&blob_at(string)->tool, &last_tool) : NO_NUMBER;
    return (uint16_t)(number << 8 | XPTI_USER_DEFINED | type);
}

uint16_t xptiRegisterUserDefinedEventType(const char *tool, uint8_t type)
{
    return xptiRegisterUserDefinedTracePoint(tool, type);
}

/* These loads acquire what add_listener() released. */
static ALWAYS_INLINE struct listener *first_listener(uint8_t stream, uint16_t type)
{
    struct listener **by_type = LOAD(lists[type >> 8][stream], ACQUIRE);
    return by_type ? LOAD(by_type[type & 0xff], ACQUIRE) : nullptr;
}

static ALWAYS_INLINE struct listener *next_listener(const struct listener *listener)
{
    return LOAD(listener->next, ACQUIRE);
}

static struct listener *find_listener(uint8_t stream, uint16_t type, xpti_callback *callback)
{
    for (struct listener *each = first_listener(stream, type); each; each = next_listener(each))
        if (each->callback == callback)
            return each;
    return nullptr;
}

static struct listener *add_listener(uint8_t stream, uint16_t type, xpti_callback *callback)
{
    struct listener ***by_type = &lists[type >> 8][stream];
    uint32_t place;
    if (!*by_type && (place = arena_get(ARENA_DATA, BYTE_VALUES * sizeof(struct listener *))))
        STORE(*by_type, arena_at(ARENA_DATA, place), RELEASE);
    if (!*by_type || !(place = arena_get(ARENA_DATA, sizeof(struct listener))))
        return nullptr;
    struct listener *listener = arena_at(ARENA_DATA, place), **link = &(*by_type)[type & 0xff];
    *listener = (struct listener){.callback = callback, .forgotten = true};
    while (*link)
        link = &(*link)->next;
    STORE(*link, listener, RELEASE);
    return listener;
}

static void switch_listener(struct listener *listener, uint8_t stream, bool on)
{
    STORE(active_counts[stream], active_counts[stream] - !!listener->active + on, RELAXED);
    STORE(listener->active, on ? listener->callback : nullptr,
          RELEASE); /* publishes the subscriber's state */
}

static enum xpti_result switch_on(uint8_t stream, uint16_t type, xpti_callback *callback)
{
    struct listener *listener = find_listener(stream, type, callback);
    if (!listener && !(listener = add_listener(stream, type, callback)))
        return XPTI_FAIL;
    if (listener->active)
        return XPTI_DUPLICATE;
    bool known = !listener->forgotten;
    listener->forgotten = false;
    switch_listener(listener, stream, true);
    return known ? XPTI_UNDELETE : XPTI_SUCCESS;
}

static enum xpti_result switch_off(uint8_t stream, uint16_t type, xpti_callback *callback)
{
    struct listener *listener = find_listener(stream, type, callback);
    if (!listener || listener->forgotten)
        return XPTI_NOTFOUND;
    if (!listener->active)
        return XPTI_DUPLICATE;
    switch_listener(listener, stream, false);
    return XPTI_SUCCESS;
}

static enum xpti_result switch_callback(uint8_t stream, uint16_t type, xpti_callback *callback, bool on)
{
    if (!callback)
        return XPTI_INVALIDARG;
    lock(LOCK_STREAMS);
    enum xpti_result result = (on ? switch_on : switch_off)(stream, type, callback);
    unlock(LOCK_STREAMS);
    return result;
}

enum xpti_result xptiRegisterCallback(uint8_t stream, uint16_t type, xpti_callback *callback)
{
    return switch_callback(stream, type, callback, true);
}

enum xpti_result xptiUnregisterCallback(uint8_t stream, uint16_t type, xpti_callback *callback)
{
    return switch_callback(stream, type, callback, false);
}

/* Returns whether the stream had any callback, on or off. */
static bool silence_stream(uint8_t stream, bool forget)
{
    bool any = false;
    lock(LOCK_STREAMS);
    for (unsigned tool = 0; tool < BYTE_VALUES; tool++)
        for (unsigned low = 0; lists[tool][stream] && low < BYTE_VALUES; low++)
            for (struct listener *each = lists[tool][stream][low]; each; each = each->next) {
                any |= !each->forgotten;
                each->forgotten |= forget;
                switch_listener(each, stream, false);
            }
    unlock(LOCK_STREAMS);
    return any;
}

enum xpti_result xptiUnregisterStream(const char *name)
{
    if (!name)
        return XPTI_INVALIDARG;
    uint8_t stream = stream_number(string_add(text_of(name)));
    subscribers_finish(name);
    return stream && silence_stream(stream, false) ? XPTI_SUCCESS : XPTI_NOTFOUND;
}

void xptiReset(void)
{
    for (unsigned stream = 0; stream < BYTE_VALUES; stream++)
        silence_stream((uint8_t)stream, true);
}

bool xptiCheckTraceEnabled(uint8_t stream, uint16_t type)
{
    if (!tracing_is_on())
        return false;
    if (!type)
        return LOAD(active_counts[stream], RELAXED);
    for (struct listener *each = first_listener(stream, type); each; each = next_listener(each))
        if (LOAD(each->active, RELAXED))
            return true;
    return false;
}

/* Whether the type's user data can stand in for an event. */
static bool may_lack_event(uint16_t type)
{
    return !type || type == XPTI_FUNCTION_BEGIN || type == XPTI_FUNCTION_END ||
           type == XPTI_FUNCTION_WITH_ARGS_BEGIN || type == XPTI_FUNCTION_WITH_ARGS_END ||
           (type >= XPTI_MEM_ALLOC_BEGIN && type <= XPTI_ACCESSOR) || type == XPTI_DIAGNOSTICS;
}

enum xpti_result xptiNotifySubscribers(uint8_t stream, uint16_t type, struct xpti_event *parent,
                                       struct xpti_event *event, uint64_t instance, const void *user_data)
{
    if (unlikely(!tracing_is_on()))
        return XPTI_FALSE;
    if (unlikely(!event) && !(user_data && may_lack_event(type)))
        return XPTI_INVALIDARG;
    for (struct listener *each = first_listener(stream, type); each; each = next_listener(each)) {
        xpti_callback *callback = LOAD(each->active, ACQUIRE);
        if (likely(callback))
            callback(type, parent, event, instance, user_data);
    }
    return XPTI_SUCCESS;
}
