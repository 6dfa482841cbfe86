/* XPTI's begins and ends, which are paired by an id, as spans on their thread's stack.
 *
 * Nearly all programs nest them. Each thread keeps its open ones, to check. At the first end that is not the
 * innermost of its own thread, the stream is marked as overlapping, among the names. Readers then pair all of
 * that stream's spans by id, the earlier ones too. */
#include "sources/tracepoint/tracepoints.h"
#include "sources/xpti/xpti.h"

static uint32_t begin_type(const struct notification *notification)
{
    return notification->type & ~1U;
}

/* The event of a call may change between its begin and its end, and the instance of anything else may. */
static uint64_t key_of(const struct notification *notification)
{
    uint32_t type = begin_type(notification);
    bool is_call = type == XPTI_FUNCTION_BEGIN || type == XPTI_FUNCTION_WITH_ARGS_BEGIN;
    return is_call || !notification->event ? notification->instance : notification->event->unique_id;
}

static struct id id_of(uint64_t key, uint32_t type)
{
    return (struct id){key, type == XPTI_TASK_BEGIN ? 0 : type, XPTI_ID_TAG}; /* a task's is task_id() */
}

struct id scope_id(const struct notification *notification)
{
    return id_of(key_of(notification), begin_type(notification));
}

static bool overlaps(const struct xpti_stream *stream)
{
    return LOAD(stream->overlapping, RELAXED);
}

static COLD void mark_overlapping(struct xpti_stream *stream)
{
    struct guard guard;
    if (!guard_enter(&guard))
        return;
    define_by_record(&(struct event){REC_OVERLAPPING_DOMAIN, .domain = stream->domain});
    STORE(stream->overlapping, true, RELAXED);
    guard_leave(&guard);
}

/* Scopes of a stream that has since been marked count no more. */
static struct open_scope *innermost(struct listener *listener)
{
    while (listener->depth && unlikely(overlaps(listener->scopes[listener->depth - 1].stream)))
        STORE(listener->depth, listener->depth - 1, RELAXED);
    return listener->depth ? &listener->scopes[listener->depth - 1] : nullptr;
}

void scope_begin(struct listener *listener, const struct notification *notification, enum record_type record,
                 uint32_t name)
{
    struct xpti_stream *stream = notification->stream;
    if (unlikely(listener->depth == SCOPE_LIMIT) && !overlaps(stream))
        mark_overlapping(stream);
    if (unlikely(overlaps(stream)) || listener->depth == SCOPE_LIMIT) {
        record = REC_XPTI_OPEN;
    } else {
        struct open_scope *scope = &listener->scopes[listener->depth];
        scope->stream = stream;
        scope->type = begin_type(notification);
        scope->name = name;
        STORE(scope->key, key_of(notification), RELAXED);
        STORE(listener->depth, listener->depth + 1, RELAXED);
    }
    struct id id = scope_id(notification);
    EMIT_HOT((uint8_t)record, .domain = stream->domain, .name = name, .id = {id.d1, id.d2, XPTI_ID_TAG});
}

static void end_innermost(struct listener *listener, struct text items)
{
    const struct open_scope *scope = &listener->scopes[listener->depth - 1];
    EMIT_HOT(REC_XPTI_END, .domain = scope->stream->domain, .id = id_of(scope->key, scope->type),
             .more = items);
    STORE(listener->depth, listener->depth - 1, RELAXED);
}

static bool ends(const struct notification *notification, const struct open_scope *scope)
{
    return scope->stream == notification->stream && scope->type == begin_type(notification) &&
           scope->key == key_of(notification);
}

/* A runtime leaves a scope without an end only by an exception. */
static COLD void end_out_of_turn(struct listener *listener, const struct notification *notification)
{
    if (notification->stream->of_runtime) {
        uint32_t depth = listener->depth;
        while (depth && !ends(notification, &listener->scopes[depth - 1]))
            depth--;
        while (depth && innermost(listener) && listener->depth >= depth)
            end_innermost(listener, listener->depth == depth ? items_pack(listener) : TEXT(""));
    } else if (listeners_have_scope(key_of(notification))) {
        mark_overlapping(notification->stream);
    } else if (!overlaps(notification->stream)) {
        emit_tally(TALLY_ODD);
    }
}

void scope_end(struct listener *listener, const struct notification *notification)
{
    const struct open_scope *scope = innermost(listener);
    if (likely(scope && ends(notification, scope))) {
        end_innermost(listener, items_pack(listener));
        return;
    }
    if (!overlaps(notification->stream))
        end_out_of_turn(listener, notification);
    if (overlaps(notification->stream))
        EMIT(REC_XPTI_CLOSE, .domain = notification->stream->domain, .id = scope_id(notification),
             .more = items_pack(listener));
}

void scopes_abandon(struct listener *listener)
{
    for (const struct open_scope *scope; (scope = innermost(listener)) && scope->stream->of_runtime;)
        end_innermost(listener, items_pack(listener));
}

const struct open_scope *scope_of_task(const struct listener *listener)
{
    for (uint32_t place = listener->depth; place--;)
        if (listener->scopes[place].type == XPTI_TASK_BEGIN && listener->scopes[place].stream->of_runtime)
            return &listener->scopes[place];
    return nullptr;
}
