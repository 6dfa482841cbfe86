/* What each type of notification becomes in the recording. */
#include <errno.h>
#include <stdlib.h>

#include "site/key.h"
#include "sources/tracepoint/tracepoints.h"
#include "sources/xpti/xpti.h"

bool xpti_was_heard;

/* By half the type, so a begin shares its row with its end. A type without a row is an event: it may end. */
static const struct meaning {
    char name[16], end_name[16]; /* pointers would have to be relocated in every program */
    uint8_t record;
} meanings[XPTI_USER_DEFINED / 2] = {
    [XPTI_GRAPH_CREATE / 2] = {"graph", "", REC_XPTI_MARKER},
    [XPTI_NODE_CREATE / 2] = {"node", "", REC_XPTI_MARKER},
    [XPTI_EDGE_CREATE / 2] = {"edge", "", REC_XPTI_EDGE},
    [XPTI_REGION_BEGIN / 2] = {"region", "", REC_XPTI_REGION},
    [XPTI_TASK_BEGIN / 2] = {"task", "", REC_XPTI_TASK},
    [XPTI_BARRIER_BEGIN / 2] = {"barrier", "", REC_XPTI_WAIT},
    [XPTI_LOCK_BEGIN / 2] = {"lock", "", REC_XPTI_WAIT},
    [XPTI_SIGNAL / 2] = {"signal", "", REC_XPTI_MARKER},
    [XPTI_TRANSFER_BEGIN / 2] = {"transfer", "", REC_XPTI_TASK},
    [XPTI_THREAD_BEGIN / 2] = {"thread", "", REC_XPTI_REGION},
    [XPTI_WAIT_BEGIN / 2] = {"wait", "", REC_XPTI_WAIT},
    [XPTI_FUNCTION_BEGIN / 2] = {"function", "", REC_XPTI_CALL},
    [XPTI_METADATA / 2] = {"metadata", "", REC_XPTI_MARKER},
    [XPTI_FUNCTION_WITH_ARGS_BEGIN / 2] = {"function", "", REC_XPTI_CALL},
    [XPTI_MEM_ALLOC_BEGIN / 2] = {"mem_alloc", "", REC_XPTI_CALL},
    [XPTI_MEM_RELEASE_BEGIN / 2] = {"mem_release", "", REC_XPTI_CALL},
    [XPTI_BUFFER_CONSTRUCT / 2] = {"construct", "destruct", REC_XPTI_MARKER},
    [XPTI_BUFFER_ASSOCIATE / 2] = {"associate", "release", REC_XPTI_MARKER},
    [XPTI_ACCESSOR / 2] = {"accessor", "", REC_XPTI_MARKER},
    [XPTI_QUEUE_CREATE / 2] = {"queue_create", "queue_destroy", REC_XPTI_MARKER},
    [XPTI_DIAGNOSTICS / 2] = {"diagnostics", "", REC_XPTI_MARKER},
};

/* The latest tasks that signalled a handle. `check` is the handle XOR the task, which shows a torn pair. */
static struct signalled {
    uint64_t check, task;
} signalled[1024];

static const struct meaning *meaning_of(uint16_t type)
{
    static const struct meaning unknown = {"event", "", REC_XPTI_EVENT};
    return type < XPTI_USER_DEFINED && meanings[type / 2].record ? &meanings[type / 2] : &unknown;
}

static struct text type_name(uint16_t type)
{
    const struct meaning *meaning = meaning_of(type);
    return text_of(type & 1 && *meaning->end_name ? meaning->end_name : meaning->name);
}

/* The runtime ends names with an address or a number in brackets, which would make each visit a new site. */
static struct text without_number(struct text name)
{
    const char *last = name.length ? name.data + name.length - 1 : "";
    const char *bracket = *last == ']' ? memrchr(name.data, '[', name.length) : nullptr;
    if (bracket && bracket[1] >= '0' && bracket[1] <= '9' &&
        bracket + 1 + strspn(bracket + 1, "0123456789abcdefx") == last)
        name.length = (size_t)(bracket - name.data);
    return name;
}

/* The runtime's payloads often name only the calling function. Needs the event's items. */
static struct text runtime_name(const struct listener *listener, const struct notification *notification,
                                struct text given)
{
    const struct xpti_event *event = notification->event;
    bool is_usm = event && event->event_type != XPTI_EVENT_GRAPH;
    struct text name = {};
    switch (notification->type) {
    case XPTI_NODE_CREATE:
    case XPTI_TASK_BEGIN:
        name = is_usm ? text_of(notification->user_data) : items_text(listener, "kernel_name");
        return name.length ? name : given;
    case XPTI_WAIT_BEGIN:
    case XPTI_MEM_ALLOC_BEGIN:
    case XPTI_MEM_RELEASE_BEGIN:
        name = text_of(event ? notification->user_data : nullptr);
        return name.length ? name : type_name(notification->type);
    default:
        return type_name(notification->type);
    }
}

static uint32_t site_name(const struct listener *listener, const struct notification *notification)
{
    const struct xpti_payload *payload = notification->event ? notification->event->payload : nullptr;
    struct site_key key = {};
    if (payload && notification->stream->of_runtime) /* its addresses are of objects, not of code */
        key = site_key_of(payload->name, nullptr, payload->source_file, payload->line_no, payload->column_no,
                          nullptr);
    else if (payload)
        key = site_key_of_payload(payload);
    if (notification->stream->of_runtime)
        key.name = without_number(runtime_name(listener, notification, key.name));
    if (site_key_is_empty(&key))
        key.name = type_name(notification->type);
    const struct ittprof_tracepoint *tracepoint = tracepoint_of(&key);
    return tracepoint ? tracepoint->name : 0;
}

/* Calls are grouped by their function, wherever they come from. 0 for all but a call that names one. */
static uint32_t function_name(const struct notification *notification)
{
    const struct xpti_function_call *call = notification->user_data;
    if (call && notification->type == XPTI_FUNCTION_WITH_ARGS_BEGIN)
        return intern_string(call->function_name);
    bool is_named = notification->stream->of_runtime || !notification->event;
    return notification->type == XPTI_FUNCTION_BEGIN && is_named ? intern_string(notification->user_data) : 0;
}

static bool is_ur_call(const struct notification *notification)
{
    return notification->stream->of_ur && notification->user_data &&
           (notification->type & ~1) == XPTI_FUNCTION_WITH_ARGS_BEGIN;
}

static void take_begin(struct listener *listener, const struct notification *notification)
{
    bool releases = notification->type == XPTI_MEM_RELEASE_BEGIN;
    if (releases || (notification->type == XPTI_TASK_BEGIN && notification->stream->of_runtime))
        items_gather(listener, notification->event);
    if (releases) /* by its end, another thread may have the address */
        allocations_take(listener, notification);
    uint32_t name = function_name(notification);
    scope_begin(listener, notification, meaning_of(notification->type)->record,
                name ? name : site_name(listener, notification));
}

static void take_end(struct listener *listener, const struct notification *notification)
{
    if (!is_ur_call(notification))
        items_gather(listener, notification->event);
    scope_end(listener, notification);
    if (notification->type == XPTI_MEM_ALLOC_END)
        allocations_take(listener, notification);
}

static struct signalled *signalled_for(uint64_t handle)
{
    return &signalled[handle / alignof(max_align_t) % COUNT_OF(signalled)]; /* handles come from malloc */
}

/* SYCL stands a node named virtual_node[HANDLE] in for a task that went past its scheduler. */
static struct id task_behind(const struct xpti_event *node)
{
    const char *bracket = node->payload && node->payload->name ? strchr(node->payload->name, '[') : nullptr;
    uint64_t handle = bracket ? strtoull(bracket + 1, nullptr, 16) : 0;
    const struct signalled *latest = signalled_for(handle);
    uint64_t task = LOAD(latest->task, RELAXED);
    return task_id(handle && (LOAD(latest->check, RELAXED) ^ task) == handle ? task : 0);
}

static void describe_buffer(struct listener *listener, const struct notification *notification)
{
    const struct xpti_buffer *buffer = notification->user_data;
    const struct xpti_accessor *accessor = notification->user_data;
    items_add_number(listener, "buffer", buffer->user_object_handle); /* all these structures begin with it */
    if (notification->type == XPTI_BUFFER_CONSTRUCT) {
        uint64_t bytes = buffer->element_size;
        for (uint32_t i = 0; i < MIN(buffer->dim, COUNT_OF(buffer->range)); i++)
            bytes *= buffer->range[i];
        items_add_text(listener, "element_type", buffer->element_type);
        items_add_number(listener, "dimensions", buffer->dim);
        items_add_number(listener, "bytes", bytes);
    } else if (notification->type == XPTI_ACCESSOR) {
        items_add_number(listener, "target", accessor->target);
        items_add_number(listener, "access_mode", accessor->mode);
    }
}

/* Edges are to join the runtime's tasks, so only a node that will have none takes its event's id. An id may
 * have belonged to an event that was released. */
static void describe_runtime_marker(struct listener *listener, const struct notification *notification,
                                    struct event *marker)
{
    uint16_t type = notification->type;
    const void *data = notification->user_data;
    struct id id = marker->id;
    marker->id = (struct id){};
    if (type == XPTI_NODE_CREATE && notification->event) {
        EMIT(REC_XPTI_FRESH_ID, .domain = marker->domain, .id = id);
        items_add_text(listener, "node_kind", data);
        if (!data) {
            marker->id = id;
            marker->other = task_behind(notification->event);
        }
    } else if (type == XPTI_SIGNAL && data) {
        STORE(signalled_for((uintptr_t)data)->task, id.d1, RELAXED);
        STORE(signalled_for((uintptr_t)data)->check, (uintptr_t)data ^ id.d1, RELAXED);
    } else if (type == XPTI_QUEUE_CREATE) {
        kernels_name_queue(listener);
    } else if (notification->stream->of_buffers && data && type >= XPTI_BUFFER_CONSTRUCT &&
               type <= XPTI_ACCESSOR) {
        describe_buffer(listener, notification);
    }
}

static void take_marker(struct listener *listener, const struct notification *notification)
{
    const struct xpti_event *event = notification->event;
    bool of_runtime = notification->stream->of_runtime, is_signal = notification->type == XPTI_SIGNAL;
    struct event marker = {REC_XPTI_MARKER, .domain = notification->stream->domain, .variant = SCOPE_THREAD};
    if (event && (of_runtime || notification->type == XPTI_NODE_CREATE))
        marker.id = task_id(event->unique_id);
    if (!of_runtime || !is_signal) /* the task around it has the same metadata */
        items_gather(listener, event);
    marker.name = of_runtime && is_signal ? intern_string("signal") : site_name(listener, notification);
    if (notification->type == XPTI_DIAGNOSTICS)
        items_add_text(listener, "message", notification->user_data);
    if (of_runtime)
        describe_runtime_marker(listener, notification, &marker);
    else
        items_add_text(listener, "notification", type_name(notification->type).data);
    marker.more = items_pack(listener);
    emit(&marker);
}

static void take_point(struct listener *listener, const struct notification *notification,
                       enum record_type type)
{
    const struct xpti_event *event = notification->event;
    uint32_t domain = notification->stream->domain;
    if (type == REC_XPTI_MARKER) {
        take_marker(listener, notification);
    } else if (type == REC_XPTI_EDGE) {
        if (event && event->source_id && event->target_id)
            EMIT(REC_XPTI_EDGE, .domain = domain, .id = task_id(event->target_id),
                 .variant = RELATION_DEPENDENT_ON, .other = task_id(event->source_id));
        else
            emit_tally(TALLY_ODD);
    } else {
        items_gather(listener, event);
        items_add_number(listener, "type", notification->type & ~1U);
        EMIT(notification->type & 1 ? REC_XPTI_EVENT_END : REC_XPTI_EVENT, .domain = domain,
             .name = site_name(listener, notification), .id = scope_id(notification),
             .more = items_pack(listener));
    }
}

static void record(struct listener *listener, const struct notification *notification)
{
    enum record_type type = meaning_of(notification->type)->record;
    listener->item_count = 0;
    if (record_infos[type].action == DO_PUSH)
        (notification->type & 1 ? take_end : take_begin)(listener, notification);
    else
        take_point(listener, notification, type);
    /* SYCL sends this as it throws, and then ends no task that the exception leaves. */
    if (notification->type == XPTI_DIAGNOSTICS && notification->stream->of_runtime)
        scopes_abandon(listener);
}

/* Our own work on kernels stays outside the span of the call. */
static void take(struct listener *listener, const struct notification *notification)
{
    bool is_call = is_ur_call(notification), ends = notification->type & 1;
    if (is_call && !ends)
        kernels_before_call(listener, notification);
    if (notification->stream->domain)
        record(listener, notification);
    if (is_call && ends)
        kernels_after_call(listener, notification);
}

void xpti_notify(const struct notification *notification)
{
    int error = errno;
    struct listener *listener = listener_current();
    if (unlikely(!LOAD(xpti_was_heard, RELAXED)))
        STORE(xpti_was_heard, true, RELAXED);
    if (listener && notification->event)
        budget_take(listener, notification);
    if (unlikely(!listener)) {
        emit_tally(TALLY_LOST);
    } else if (!listener->busy && !budget_is_spent()) {
        listener->busy = true;
        take(listener, notification);
        budget_enforce(listener);
        listener->busy = false;
    }
    errno = error;
}
