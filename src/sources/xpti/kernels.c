/* The time of each kernel and copy on its device, which XPTI does not tell.
 *
 * Queues are made with profiling on, and each launch's event is kept. Once the program has waited, or after a
 * number of launches, the events that are complete are read and let go. Nothing here waits for the device.
 *
 * Launches go to one list. Whoever holds `collecting` sorts them by queue, and calls the runtime with no lock
 * held that a launch needs. */
#include <pthread.h>

#include "recorder/arena.h"
#include "recorder/print.h"
#include "sources/xpti/xpti.h"

enum { LAUNCHES_PER_LOOK = 64 };
/* A reading of a device's clock serves this long. One that took more nanoseconds than that is tried again. */
enum { CLOCK_LIFE = 100 * MILLISECOND, CLOCK_DOUBT = 20000, CLOCK_TRIES = 3 };

struct launch {
    struct link link;
    struct queue *queue;
    void *event, *context, *device;
    uint64_t time;  /* when its call began */
    struct id call; /* or its task, if calls are not recorded */
    uint32_t domain, name, track;
    bool in_order;
};

/* It lasts as long as the process, and serves each queue that gets its handle. */
struct queue {
    void *context, *device;
    uint32_t track; /* the string id of its name, or 0 if it cannot be timed */
    bool in_order;

    /* The collector's. */
    struct link link;
    struct list launches;
    void *clock_device;
    uint64_t clock_read, clock_offset, last_end;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, collecting = PTHREAD_MUTEX_INITIALIZER;
static struct list fresh, spare; /* of launches, under `lock` */
static struct list busy_queues;
static size_t pending;
static uint32_t queue_count;
/* That made the first queue. A device is no use after a fork, and the locks may be held. */
static uint32_t owning_image;

static bool is_owner(void)
{
    uint32_t owner = LOAD(owning_image, RELAXED);
    return owner && owner == LOAD(*image_number, RELAXED);
}

static void set_up_queue(struct name *name, const void *)
{
    *(struct queue **)name->handle = memory_forever(sizeof(struct queue));
}

static struct queue *queue_of(void *handle, bool is_new)
{
    const void *key[] = {&busy_queues, handle};
    struct text text = {(const char *)key, sizeof key};
    const struct name *name =
        is_new ? names_add(NAME_OBJECT, text, set_up_queue, nullptr) : names_find(NAME_OBJECT, text);
    return name ? *(struct queue *const *)name->handle : nullptr;
}

static PRINTF(2) void name_queue(struct queue *queue, const char *format, ...)
{
    struct printed name;
    va_list arguments;
    va_start(arguments, format);
    if (print_start(&name, format, arguments)) {
        const struct itt_string *own = own_string(name.text);
        queue->track = own ? (uint32_t)own->id : 0;
        print_finish(&name);
    }
    va_end(arguments);
}

void kernels_name_queue(struct listener *listener)
{
    uint64_t number = items_number(listener, "queue_id");
    struct text device = items_text(listener, "sycl_device_name");
    if (listener->new_queue && number && device.length)
        name_queue(listener->new_queue, "queue %lu on %s", number, device.data);
    listener->new_queue = nullptr;
}

/* The caller's own properties stay as they were. A queue that discards events cannot profile. */
static void ask_for_profiling(struct listener *listener, void **properties)
{
    struct ur_queue_properties *own = &listener->properties;
    *own = *properties ? *(struct ur_queue_properties *)*properties
                       : (struct ur_queue_properties){UR_QUEUE_PROPERTIES};
    if (own->type == UR_QUEUE_PROPERTIES && !(own->flags & UR_DISCARD_EVENTS)) {
        own->flags |= UR_PROFILING;
        *properties = own;
    }
}

static void take_queue(struct listener *listener, const struct xpti_function_call *call,
                       struct ur_function function)
{
    struct queue *queue = queue_of(*(void **)*ur_argument(call, function, UR_NEW_QUEUE), true);
    bool is_timed = *ur_argument(call, function, UR_PROPERTIES) == &listener->properties;
    uint32_t nobody = 0;
    __atomic_compare_exchange_n(&owning_image, &nobody, image_current(), false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
    if (!queue)
        return;
    queue->context = *ur_argument(call, function, UR_CONTEXT);
    queue->device = *ur_argument(call, function, UR_DEVICE);
    queue->in_order = !(listener->properties.flags & UR_OUT_OF_ORDER);
    queue->track = 0;
    if (is_timed)
        name_queue(queue, "device queue %u", __atomic_add_fetch(&queue_count, 1, __ATOMIC_RELAXED));
    listener->new_queue = is_timed ? queue : nullptr;
}

static bool read_time(void *event, int which, uint64_t *time)
{
    return ur.profiling_info(event, which, sizeof *time, time, nullptr) == UR_SUCCESS;
}

/* What to add to the device's times. A device that cannot tell the time has stamped the launch's call. */
static uint64_t clock_offset(const struct launch *launch, uint64_t now)
{
    struct queue *queue = launch->queue;
    uint64_t time = 0;
    if (queue->clock_device != launch->device || now - queue->clock_read > CLOCK_LIFE) {
        queue->clock_device = launch->device;
        queue->clock_read = now;
        queue->clock_offset = 0;
        for (uint64_t tries = 0, best = UINT64_MAX; tries < CLOCK_TRIES && best > CLOCK_DOUBT; tries++) {
            uint64_t before = clock_monotonic();
            if (ur.timestamps(launch->device, &time, nullptr) != UR_SUCCESS)
                break;
            uint64_t doubt = clock_monotonic() - before;
            if (doubt < best)
                queue->clock_offset = (before + doubt / 2 - time) | 1; /* 0 means unknown */
            best = MIN(best, doubt);
        }
    }
    if (queue->clock_offset)
        return queue->clock_offset;
    return read_time(launch->event, UR_TIME_QUEUED, &time) ? launch->time - time : 0;
}

/* Two clocks never agree exactly, so the kernel is moved, whole, to where it can have run. */
static bool record_kernel(const struct launch *launch)
{
    uint64_t start, end, now = clock_monotonic();
    if (!read_time(launch->event, UR_TIME_START, &start) || !read_time(launch->event, UR_TIME_END, &end) ||
        end < start)
        return false;
    uint64_t duration = end - start;
    uint64_t earliest = MAX(launch->time, launch->in_order ? launch->queue->last_end : 0);
    int64_t delay = (int64_t)(start + clock_offset(launch, now) - earliest);
    int64_t latest = (int64_t)(now - duration - earliest);
    launch->queue->last_end = earliest + (uint64_t)MAX(MIN(delay, latest), 0) + duration;
    EMIT(REC_KERNEL, .domain = launch->domain, .name = launch->name, .label = launch->track,
         .other = launch->call, .at_ns = launch->queue->last_end, .size = duration);
    return true;
}

/* Returns whether it is done with. With `last`, it is. */
static bool settle(const struct launch *launch, bool last)
{
    static bool said_running, said_failed;
    int status = UR_COMPLETE;
    bool is_known =
        ur.event_info(launch->event, UR_EVENT_STATUS, sizeof status, &status, nullptr) == UR_SUCCESS;
    bool is_running = is_known && status > UR_COMPLETE && status <= UR_LAST_UNFINISHED;
    if (is_running && !last)
        return false;
    if (is_running && !budget_is_spent())
        xpti_problem(&said_running,
                     "some kernels were not timed: they were still running when their context was released");
    if (!is_running && (!is_known || status != UR_COMPLETE || !record_kernel(launch)))
        xpti_problem(&said_failed, "some kernels were not timed: they failed, or their device gave no times");
    ur.release(launch->event);
    return true;
}

static struct launch *launch_at(struct link *link)
{
    return CONTAINER_OF(link, struct launch, link);
}

static void sort_fresh_launches(void)
{
    pthread_mutex_lock(&lock);
    struct list taken = fresh;
    fresh = (struct list){};
    pthread_mutex_unlock(&lock);
    LIST_EACH (link, &taken) {
        struct queue *queue = launch_at(link)->queue;
        if (!queue->launches.count)
            list_append(&busy_queues, &queue->link);
        list_append(&queue->launches, link);
    }
}

/* Needs `collecting`. Those of `ending`, a context, or with `last` all, are let go even if they still run. */
static void collect(const void *ending, bool last)
{
    struct list done = {};
    sort_fresh_launches();
    LIST_EACH (busy, &busy_queues) {
        struct queue *queue = CONTAINER_OF(busy, struct queue, link);
        for (struct link *link; (link = queue->launches.first) &&
                                settle(launch_at(link), last || launch_at(link)->context == ending);) {
            list_remove(&queue->launches, link);
            list_append(&done, link);
        }
        if (!queue->launches.count)
            list_remove(&busy_queues, busy);
    }
    pthread_mutex_lock(&lock);
    STORE(pending, pending - done.count, RELAXED);
    LIST_EACH (link, &done)
        list_append(&spare, link);
    pthread_mutex_unlock(&lock);
}

static void collect_in_turn(const void *ending, bool last)
{
    if (!is_owner() || !LOAD(pending, RELAXED))
        return;
    pthread_mutex_lock(&collecting);
    collect(ending, last);
    pthread_mutex_unlock(&collecting);
}

void kernels_finish(void)
{
    collect_in_turn(nullptr, true);
}

/* Needs `lock`. */
static struct launch *spare_launch(void)
{
    struct guard guard;
    if (!spare.count && guard_enter(&guard)) {
        struct launch *more = memory_forever(LAUNCHES_PER_LOOK * sizeof *more);
        guard_leave(&guard);
        for (size_t i = 0; more && i < LAUNCHES_PER_LOOK; i++)
            list_append(&spare, &more[i].link);
    }
    struct launch *launch = spare.last ? launch_at(spare.last) : nullptr;
    if (launch)
        list_remove(&spare, &launch->link);
    return launch;
}

static void keep(const struct launch *model)
{
    pthread_mutex_lock(&lock);
    struct launch *launch = spare_launch();
    if (launch) {
        *launch = *model;
        list_append(&fresh, &launch->link);
        STORE(pending, pending + 1, RELAXED);
    }
    bool is_due = fresh.count >= LAUNCHES_PER_LOOK;
    pthread_mutex_unlock(&lock);
    if (!launch) {
        ur.release(model->event);
        emit_tally(TALLY_LOST);
    } else if (is_due && pthread_mutex_trylock(&collecting) == 0) {
        collect(nullptr, false);
        pthread_mutex_unlock(&collecting);
    }
}

/* A launch that wants no event gets one of ours. */
static void prepare_launch(struct listener *listener, const struct notification *notification,
                           struct ur_function function)
{
    static bool said;
    const struct xpti_function_call *call = notification->user_data;
    const struct queue *queue = queue_of(*ur_argument(call, function, UR_QUEUE), false);
    void **event = ur_argument(call, function, UR_EVENT);
    listener->call_began = 0;
    if (recording_is_paused() || !(notification->stream->domain || scope_of_task(listener)))
        return;
    if (!queue || !queue->track || !is_owner()) {
        xpti_problem(&said, "some kernels were not timed: their queue discards events, or was made from a "
                            "native handle or before a fork");
        return;
    }
    listener->own_event = nullptr;
    *event = *event ? *event : &listener->own_event;
    listener->call_began = clock_monotonic();
}

/* It has the name of the task that submits it, or else that of the call. */
static void take_launch(struct listener *listener, const struct notification *notification,
                        struct ur_function function)
{
    const struct xpti_function_call *call = notification->user_data;
    const struct open_scope *task = scope_of_task(listener);
    struct queue *queue = queue_of(*ur_argument(call, function, UR_QUEUE), false);
    void **event = *ur_argument(call, function, UR_EVENT);
    if (!queue || !event || !*event || (event != &listener->own_event && ur.retain(*event) != UR_SUCCESS))
        return;
    keep(&(struct launch){
        .queue = queue,
        .event = *event,
        .context = queue->context,
        .device = queue->device,
        .time = listener->call_began,
        .call = notification->stream->domain || !task ? scope_id(notification) : task_id(task->key),
        .domain = (task ? task->stream : notification->stream)->domain,
        .name = task ? task->name : intern_string(call->function_name),
        .track = queue->track,
        .in_order = queue->in_order,
    });
}

void kernels_before_call(struct listener *listener, const struct notification *notification)
{
    const struct xpti_function_call *call = notification->user_data;
    struct ur_function function = ur_function_of(call);
    if (function.role == UR_MAKES_QUEUE)
        ask_for_profiling(listener, ur_argument(call, function, UR_PROPERTIES));
    else if (function.role == UR_ENQUEUES)
        prepare_launch(listener, notification, function);
    else if (function.role == UR_ENDS_CONTEXT)
        collect_in_turn(*ur_argument(call, function, UR_CONTEXT), false);
    else if (function.role == UR_ENDS_ALL)
        kernels_finish();
}

void kernels_after_call(struct listener *listener, const struct notification *notification)
{
    const struct xpti_function_call *call = notification->user_data;
    struct ur_function function = ur_function_of(call);
    bool succeeded = call->ret_data && *(const int *)call->ret_data == UR_SUCCESS;
    if (function.role == UR_WAITS)
        collect_in_turn(nullptr, false);
    else if (function.role == UR_MAKES_QUEUE && succeeded)
        take_queue(listener, call, function);
    else if (function.role == UR_ENQUEUES && succeeded && listener->call_began)
        take_launch(listener, notification, function);
    if (function.role == UR_ENQUEUES)
        listener->call_began = 0;
}
