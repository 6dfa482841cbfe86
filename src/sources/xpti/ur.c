#include "sources/xpti/ur.h"

#include <stdlib.h>

#include "base/parse.h"
#include "recorder/print.h"
#include "sources/xpti/xpti.h"

struct ur ur;

/* By function_id. A role of 0 means not yet met. */
static struct ur_function functions[1024];

/* It runs in the runtime's first call, when the loader's lock is safe to take: the runtime is about to. */
static bool find_runtime(const struct xpti_function_call *call)
{
    static bool said, found;
    const struct wanted_symbol needed[] = {
        {"urEventRetain", &ur.retain},
        {"urEventRelease", &ur.release},
        {"urEventGetInfo", &ur.event_info},
        {"urEventGetProfilingInfo", &ur.profiling_info},
        {"urDeviceGetGlobalTimestamps", &ur.timestamps},
        {"urPrintFunctionParams", &ur.print},
    };
    if (LOAD(found, ACQUIRE) || LOAD(said, RELAXED))
        return LOAD(found, ACQUIRE);
    const char *missing = xpti_resolve(call->function_name, needed, COUNT_OF(needed));
    if (missing)
        xpti_problem(&said, "kernels were not timed: this Unified Runtime does not export %s", missing);
    else
        STORE(found, true, RELEASE); /* publishes the functions */
    return !missing;
}

/* `needs` gets a bit for each argument that the role takes. */
static enum ur_role role_of(struct text name, unsigned *needs)
{
    static const struct {
        char globs[112];
        uint8_t role, needs;
    } roles[] = {
        {"urQueueCreate", UR_MAKES_QUEUE,
         1 << UR_CONTEXT | 1 << UR_DEVICE | 1 << UR_PROPERTIES | 1 << UR_NEW_QUEUE},
        {"urEnqueue*,!*EventsWait*,!*Timestamp*,!*Alloc*,!*Free*,!*Advise,!*Prefetch", UR_ENQUEUES,
         1 << UR_QUEUE | 1 << UR_EVENT},
        {"urEventWait,urQueueFinish,urQueueRelease", UR_WAITS, 0},
        {"urContextRelease", UR_ENDS_CONTEXT, 1 << UR_CONTEXT},
        {"urAdapterRelease", UR_ENDS_ALL, 0},
    };
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (globs_choose(roles[i].globs, name)) {
            *needs = roles[i].needs;
            return roles[i].role;
        }
    return UR_OTHER;
}

/* `text` starts at the argument. A place is believed only if what lies there is what was printed. */
static void take_argument(struct ur_function *function, const struct xpti_function_call *call,
                          const char *text, uint8_t place)
{
    static const char starts[UR_ARGUMENTS][16] = {
        ".hQueue = ", ".phEvent = ", ".hContext = ", ".hDevice = ", ".pProperties = ", ".phQueue = "};
    for (enum ur_argument each = 0; each < UR_ARGUMENTS; each++) {
        size_t length = strlen(starts[each]);
        if (strncmp(text, starts[each], length) == 0 &&
            strtoull(text + length, nullptr, 16) == (uintptr_t)*((void ***)call->args_data)[place - 1])
            function->places[each] = place;
    }
}

/* The runtime prints ".hQueue = 0x10, .size = 0x20 (4), .list = 0x30 {0x40, 0x50}, .phEvent = nullptr". */
static void find_places(struct ur_function *function, const struct xpti_function_call *call)
{
    struct printed scratch;
    size_t size = 0;
    ur.print(call->function_id, call->args_data, nullptr, 0, &size);
    char *text = print_scratch(&scratch, size + 1);
    if (text && ur.print(call->function_id, call->args_data, text, size + 1, &size) == UR_SUCCESS) {
        int depth = 0;
        uint8_t place = 0;
        for (const char *at = text; *at && place < UINT8_MAX; at++) {
            depth += (*at == '(' || *at == '{') - (*at == ')' || *at == '}');
            if (!depth && *at == '.' && (at == text || at[-1] == ' '))
                take_argument(function, call, at, ++place);
        }
    }
    print_finish(&scratch);
}

static COLD struct ur_function learn(const struct xpti_function_call *call)
{
    static bool said;
    unsigned needs = 0;
    struct ur_function function = {UR_OTHER};
    if (call->function_name && call->args_data && find_runtime(call))
        function.role = role_of(text_of(call->function_name), &needs);
    if (needs)
        find_places(&function, call);
    for (enum ur_argument each = 0; each < UR_ARGUMENTS; each++)
        if (needs >> each & 1 && !function.places[each]) {
            xpti_problem(&said, "some kernels were not timed: the arguments of %s are not as expected",
                         call->function_name);
            function.role = UR_OTHER;
        }
    return function;
}

struct ur_function ur_function_of(const struct xpti_function_call *call)
{
    struct ur_function function = {UR_OTHER};
    if (call->function_id >= COUNT_OF(functions))
        return function;
    __atomic_load(&functions[call->function_id], &function, __ATOMIC_ACQUIRE); /* and with it, `ur` */
    if (unlikely(!function.role)) {
        function = learn(call);
        __atomic_store(&functions[call->function_id], &function, __ATOMIC_RELEASE);
    }
    return function;
}
