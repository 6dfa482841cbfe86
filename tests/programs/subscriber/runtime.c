/* A stand-in for Unified Runtime, with a device whose times are known. Link it with -rdynamic.
 *
 * usage: runtime SCENARIO EXTRA, where a launch has EXTRA arguments between its queue and its event. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <ur_api.h>

#include "sources/xpti/ur.h"
#include "subscriber/proxy.h"

#define CHECK(condition) ((condition) ? (void)0 : (fputs(#condition "\n", stderr), _Exit(2)))
#define CHECK_CONSTANT(name, original, value) _Static_assert((int)(name) == (int)(original), #name);
UR_CONSTANTS(CHECK_CONSTANT)
_Static_assert(sizeof(struct ur_queue_properties) == sizeof(ur_queue_properties_t) &&
                   offsetof(struct ur_queue_properties, flags) == offsetof(ur_queue_properties_t, flags),
               "the properties of a queue");

enum { CREATE = 1, LAUNCH, FINISH, END_CONTEXT, QUERY, DEVICE_AHEAD = 2000000000, MS = 1000000 };

struct ur_queue_handle_t_ {
    uint32_t flags;
};

struct ur_event_handle_t_ {
    ur_queue_handle_t queue;
    uint64_t queued, start, end;
    int references;
};

static struct ur_event_handle_t_ events[1 << 16];
static int event_count, held, most_held, extra;
static uint8_t calls, tasks;
static void *context = &calls, *device = &tasks;
static struct xpti_event *call_event;
static bool context_is_gone, shares_event, tells_time = true;

static uint64_t device_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec + DEVICE_AHEAD;
}

#define TRACED(id, name, arguments, body)                                                                    \
    do {                                                                                                     \
        ur_result_t result = UR_RESULT_SUCCESS;                                                              \
        struct xpti_function_call call = {id, name, arguments, &result};                                     \
        call_event =                                                                                         \
            shares_event && call_event ? call_event : proxy_event("caller", "job.cpp", 1, XPTI_EVENT_GRAPH); \
        uint64_t instance = proxy.xptiGetUniqueId();                                                         \
        proxy.xptiNotifySubscribers(calls, XPTI_FUNCTION_WITH_ARGS_BEGIN, NULL, call_event, instance,        \
                                    &call);                                                                  \
        body;                                                                                                \
        proxy.xptiNotifySubscribers(calls, XPTI_FUNCTION_WITH_ARGS_END, NULL, call_event, instance, &call);  \
    } while (0)

static void use(ur_event_handle_t event, int change)
{
    CHECK(event->references > 0 && !context_is_gone);
    TRACED(QUERY, "urEventUse", &(void *){&event}, event->references += change);
    held -= !event->references;
}

ur_result_t urEventRetain(ur_event_handle_t hEvent)
{
    return use(hEvent, 1), UR_RESULT_SUCCESS;
}

ur_result_t urEventRelease(ur_event_handle_t hEvent)
{
    return use(hEvent, -1), UR_RESULT_SUCCESS;
}

ur_result_t urEventGetInfo(ur_event_handle_t hEvent, ur_event_info_t propName, size_t propSize,
                           void *pPropValue, size_t *pPropSizeRet)
{
    use(hEvent, 0);
    CHECK(propName == UR_EVENT_INFO_COMMAND_EXECUTION_STATUS && propSize == sizeof(ur_event_status_t) &&
          !pPropSizeRet);
    *(ur_event_status_t *)pPropValue =
        device_time() < hEvent->end ? UR_EVENT_STATUS_RUNNING : UR_EVENT_STATUS_COMPLETE;
    return UR_RESULT_SUCCESS;
}

ur_result_t urEventGetProfilingInfo(ur_event_handle_t hEvent, ur_profiling_info_t propName, size_t propSize,
                                    void *pPropValue, size_t *pPropSizeRet)
{
    use(hEvent, 0);
    CHECK(hEvent->queue->flags & UR_QUEUE_FLAG_PROFILING_ENABLE && device_time() >= hEvent->end);
    CHECK(propSize == sizeof(uint64_t) && !pPropSizeRet);
    *(uint64_t *)pPropValue = propName == UR_PROFILING_INFO_COMMAND_START ? hEvent->start
                              : propName == UR_PROFILING_INFO_COMMAND_END ? hEvent->end
                                                                          : hEvent->queued;
    return UR_RESULT_SUCCESS;
}

ur_result_t urDeviceGetGlobalTimestamps(ur_device_handle_t hDevice, uint64_t *pDeviceTimestamp,
                                        uint64_t *pHostTimestamp)
{
    CHECK(hDevice == device && !pHostTimestamp);
    *pDeviceTimestamp = device_time();
    return tells_time ? UR_RESULT_SUCCESS : UR_RESULT_ERROR_UNSUPPORTED_FEATURE;
}

int urPrintFunctionParams(uint32_t function, void ***arguments, char *text, size_t size, size_t *needed)
{
    char all[1024], *at = all;
    if (function == CREATE) {
        sprintf(at,
                ".hContext = %p, .hDevice = %p, .pProperties = %p ((struct){.pNext = 0, .flags = 0}), "
                ".phQueue = %p",
                *arguments[0], *arguments[1], *arguments[2], *arguments[3]);
    } else if (function == LAUNCH) {
        at += sprintf(at, ".hQueue = %p", *arguments[0]);
        for (int i = 0; i < extra; i++)
            at += sprintf(at, ", .phEventWaitList = 0x8 {0x10, .phEvent = 0x18}");
        sprintf(at, *arguments[1 + extra] ? ", .phEvent = %p (0x0)" : ", .phEvent = nullptr",
                *arguments[1 + extra]);
    } else {
        sprintf(at, ".hContext = %p", *arguments[0]);
    }
    *needed = strlen(all) + 1;
    if (text)
        snprintf(text, size, "%s", all);
    return UR_RESULT_SUCCESS;
}

static ur_queue_handle_t create_queue(uint32_t flags)
{
    static struct ur_queue_handle_t_ queues[8];
    static uint64_t count;
    const ur_queue_properties_t given = {UR_STRUCTURE_TYPE_QUEUE_PROPERTIES, NULL, flags},
                                *properties = &given;
    ur_queue_handle_t queue = NULL, *made = &queue;
    void *arguments[] = {&context, &device, &properties, &made};
    TRACED(CREATE, "urQueueCreate", arguments, (queue = &queues[++count])->flags = properties->flags);
    CHECK(given.flags == flags && (queue->flags & flags) == flags);
    struct xpti_event *event = proxy_event("queue[1]", NULL, 0, XPTI_EVENT_ALGORITHM);
    proxy_describe(event, "queue_id", &count, sizeof count, XPTI_VALUE_UNSIGNED);
    proxy_describe(event, "sycl_device_name", "abacus", 6, XPTI_VALUE_STRING);
    proxy.xptiNotifySubscribers(tasks, XPTI_QUEUE_CREATE, NULL, event, 1, "queue_create");
    return queue;
}

static ur_event_handle_t run_on_device(ur_queue_handle_t queue, uint64_t delay, uint64_t duration)
{
    uint64_t now = device_time();
    events[event_count] = (struct ur_event_handle_t_){queue, now, now + delay, now + delay + duration, 1};
    most_held = ++held > most_held ? held : most_held;
    return &events[event_count++];
}

static void launch(ur_queue_handle_t queue, const char *name, uint64_t delay, uint64_t duration,
                   bool wants_event)
{
    ur_event_handle_t event = NULL, *wanted = wants_event ? &event : NULL;
    void *nothing = NULL, *arguments[16];
    for (int i = 0; i < 16; i++)
        arguments[i] = i == 0 ? (void *)&queue : i == 1 + extra ? (void *)&wanted : &nothing;
    struct xpti_event *task = proxy_event(name, "job.cpp", 9, XPTI_EVENT_GRAPH);
    proxy.xptiNotifySubscribers(tasks, XPTI_TASK_BEGIN, NULL, task, 1, NULL);
    TRACED(LAUNCH, "urEnqueueKernelLaunch", arguments,
           *(wanted ? wanted : &event) = wanted ? run_on_device(queue, delay, duration) : NULL);
    proxy.xptiNotifySubscribers(tasks, XPTI_TASK_END, NULL, task, 1, NULL);
    CHECK(!nothing && !event == !wants_event);
    if (event && !--event->references)
        held--;
}

static void finish(ur_queue_handle_t queue, useconds_t milliseconds)
{
    TRACED(FINISH, "urQueueFinish", &(void *){&queue}, usleep(milliseconds * 1000));
}

int main(int count, char **words)
{
    CHECK(count == 3 && proxy_connect());
    calls = proxy_stream("ur.call");
    tasks = proxy_stream("sycl");
    extra = atoi(words[2]);
    shares_event = strcmp(words[1], "sharing") == 0;
    tells_time = strcmp(words[1], "clockless") != 0;
    ur_queue_handle_t queue = create_queue(strcmp(words[1], "discarding") ? 0 : UR_QUEUE_FLAG_DISCARD_EVENTS);
    if (strcmp(words[1], "many") == 0) {
        for (int i = 0; i < 20000; i++)
            launch(queue, "tiny", 0, 1, i % 2);
    } else if (strcmp(words[1], "overlapping") == 0) {
        queue = create_queue(UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        launch(queue, "long", 0, 1000ULL * MS / 5, true);
        launch(queue, "short", 0, MS, true);
        finish(queue, 201);
    } else {
        launch(queue, "first", 20ULL * MS, 3ULL * MS, true);
        launch(queue, "eventless", 30ULL * MS, 5ULL * MS, false);
        finish(queue, 40);
        if (strcmp(words[1], "killed") == 0)
            _Exit(0);
        if (strcmp(words[1], "running") == 0)
            launch(queue, "endless", 0, 1000000ULL * MS, true);
    }
    TRACED(END_CONTEXT, "urContextRelease", &(void *){&context}, context_is_gone = true);
    CHECK(proxy.xptiFindEvent(call_event->unique_id) == call_event);
    printf("%d %d\n", held, most_held);
    return 0;
}
