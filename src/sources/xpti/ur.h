/* The little of Unified Runtime that timing kernels needs.
 *
 * Its functions gain arguments between releases that have one version number. So where an argument lies is
 * asked of the runtime itself, which can print the arguments of any call with their names. */
#pragma once

#include "base/base.h"
#include "format/xpti_abi.h"

/* X(our name, Intel's, value). A test holds them against ur_api.h. */
#define UR_CONSTANTS(X)                                                \
    X(UR_SUCCESS, UR_RESULT_SUCCESS, 0)                                \
    X(UR_QUEUE_PROPERTIES, UR_STRUCTURE_TYPE_QUEUE_PROPERTIES, 14)     \
    X(UR_OUT_OF_ORDER, UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE, 1) \
    X(UR_PROFILING, UR_QUEUE_FLAG_PROFILING_ENABLE, 2)                 \
    X(UR_DISCARD_EVENTS, UR_QUEUE_FLAG_DISCARD_EVENTS, 16)             \
    X(UR_EVENT_STATUS, UR_EVENT_INFO_COMMAND_EXECUTION_STATUS, 3)      \
    X(UR_COMPLETE, UR_EVENT_STATUS_COMPLETE, 0)                        \
    X(UR_LAST_UNFINISHED, UR_EVENT_STATUS_QUEUED, 3)                   \
    X(UR_TIME_QUEUED, UR_PROFILING_INFO_COMMAND_QUEUED, 0)             \
    X(UR_TIME_START, UR_PROFILING_INFO_COMMAND_START, 2)               \
    X(UR_TIME_END, UR_PROFILING_INFO_COMMAND_END, 3)

#define UR_DEFINE_CONSTANT(name, original, value) name = (value),
enum { UR_CONSTANTS(UR_DEFINE_CONSTANT) };

struct ur_queue_properties {
    uint32_t type;
    void *next;
    uint32_t flags;
};

enum ur_role {
    UR_OTHER = 1,
    UR_MAKES_QUEUE,
    UR_ENQUEUES,     /* work for the device */
    UR_WAITS,        /* after it, kernels are likely to have finished */
    UR_ENDS_CONTEXT, /* after it, the context's events may be gone */
    UR_ENDS_ALL,
};

enum ur_argument { UR_QUEUE, UR_EVENT, UR_CONTEXT, UR_DEVICE, UR_PROPERTIES, UR_NEW_QUEUE, UR_ARGUMENTS };

struct ur_function {
    alignas(8) uint8_t role;
    uint8_t places[UR_ARGUMENTS]; /* counted from 1, and 0 for one that it lacks */
};

typedef int ur_query(void *event, int what, size_t size, void *value, size_t *size_needed);

extern struct ur {
    int (*retain)(void *event);
    int (*release)(void *event);
    ur_query *event_info, *profiling_info;
    int (*timestamps)(void *device, uint64_t *on_device, uint64_t *on_host);
    int (*print)(uint32_t function, const void *arguments, char *text, size_t size, size_t *size_needed);
} ur;

/* Its role is UR_OTHER too if the call or the runtime lacks something that the role needs. */
struct ur_function ur_function_of(const struct xpti_function_call *call);

/* The variable that holds an argument. The call is made with what it holds after the begin's notification. */
static inline void **ur_argument(const struct xpti_function_call *call, struct ur_function function,
                                 enum ur_argument argument)
{
    return ((void ***)call->args_data)[function.places[argument] - 1];
}
