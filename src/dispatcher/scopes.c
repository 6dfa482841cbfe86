/* What a thread says about the call that it is in, and the defaults that scopes notify with. */
#include "dispatcher/exports.h"
#include "dispatcher/interfaces.h"
#include "dispatcher/locks.h"
#include "dispatcher/streams.h"

static thread_local struct {
    uint64_t universal_id, stashed_value;
    const char *stashed_key;
    const struct xpti_interface *tracepoint;
} scope __attribute__((tls_model("initial-exec")));

static struct {
    uint8_t stream;
    uint16_t event_type, trace_type;
    bool notifies;
} defaults = {FRAMEWORK_STREAM, XPTI_EVENT_ALGORITHM, XPTI_FUNCTION_BEGIN};

uint64_t xptiGetUniqueId(void)
{
    static struct {
        alignas(CACHE_LINE) uint64_t last;
    } ids;
    return __atomic_add_fetch(&ids.last, 1, __ATOMIC_RELAXED);
}

uint64_t xptiGetUniversalId(void)
{
    return scope.universal_id;
}

void xptiSetUniversalId(uint64_t id)
{
    scope.universal_id = id;
}

enum xpti_result xptiStashTuple(const char *key, uint64_t value)
{
    if (!key)
        return XPTI_FAIL;
    scope.stashed_key = key;
    scope.stashed_value = value;
    return XPTI_SUCCESS;
}

enum xpti_result xptiGetStashedTuple(char **key, uint64_t *value)
{
    if (!key || !value)
        return XPTI_INVALIDARG;
    if (!scope.stashed_key)
        return XPTI_NOTFOUND;
    *key = (char *)scope.stashed_key;
    *value = scope.stashed_value;
    return XPTI_SUCCESS;
}

/* The tuple stays, as it does with Intel's: SYCL unstashes its queue's ID before it notifies. */
void xptiUnstashTuple(void)
{
}

const struct xpti_interface *xptiGetTracepointScopeData(void)
{
    return scope.tracepoint;
}

enum xpti_result xptiSetTracepointScopeData(struct xpti_interface *tracepoint)
{
    if (!tracepoint)
        return XPTI_INVALIDARG;
    scope.tracepoint = tracepoint;
    scope.universal_id = tracepoint_event(tracepoint)->unique_id;
    return XPTI_SUCCESS;
}

void xptiUnsetTracepointScopeData(void)
{
    scope.tracepoint = nullptr;
    scope.universal_id = 0;
}

uint8_t xptiGetDefaultStreamID(void)
{
    return LOAD(defaults.stream, RELAXED);
}

enum xpti_result xptiSetDefaultStreamID(uint8_t stream)
{
    if (stream > INT8_MAX) /* as Intel's has it */
        return XPTI_INVALIDARG;
    STORE(defaults.stream, stream, RELAXED);
    return XPTI_SUCCESS;
}

static enum xpti_result set_default_type(uint16_t *setting, uint16_t type)
{
    if (!type)
        return XPTI_INVALIDARG;
    STORE(*setting, type, RELAXED);
    return XPTI_SUCCESS;
}

uint16_t xptiGetDefaultEventType(void)
{
    return LOAD(defaults.event_type, RELAXED);
}

enum xpti_result xptiSetDefaultEventType(uint16_t type)
{
    return set_default_type(&defaults.event_type, type);
}

uint16_t xptiGetDefaultTraceType(void)
{
    return LOAD(defaults.trace_type, RELAXED);
}

enum xpti_result xptiSetDefaultTraceType(uint16_t type)
{
    return set_default_type(&defaults.trace_type, type);
}

void xptiEnableTracepointScopeNotification(bool enabled)
{
    STORE(defaults.notifies, enabled, RELAXED);
}

bool xptiCheckTracepointScopeNotification(void)
{
    return LOAD(defaults.notifies, RELAXED);
}
