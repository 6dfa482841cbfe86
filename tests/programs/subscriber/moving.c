/* A dispatcher that unmaps an object just after it has said where that is, as Intel's does when another
 * thread makes its table grow. It sends one marker. */
#include <sys/mman.h>

#include "common.h"
#include "dispatcher/exports.h"

xpti_trace_init xptiTraceInit;

static xpti_callback *subscriber;

uint8_t xptiRegisterStream(const char *name)
{
    (void)name;
    return 1;
}

enum xpti_result xptiRegisterCallback(uint8_t stream, uint16_t type, xpti_callback *callback)
{
    (void)stream, (void)type;
    subscriber = callback;
    return XPTI_SUCCESS;
}

enum xpti_result xptiUnregisterCallback(uint8_t stream, uint16_t type, xpti_callback *callback)
{
    (void)stream, (void)type, (void)callback;
    return XPTI_SUCCESS;
}

void xptiForceSetTraceEnabled(bool enabled)
{
    (void)enabled;
}

const char *xptiLookupString(uint32_t id)
{
    return id == 1 ? "key" : NULL;
}

struct xpti_object xptiLookupObject(int32_t id)
{
    static int lookups;
    (void)id;
    const char *place = lookups++ ? "value" : mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return (struct xpti_object){strlen("value"), place, XPTI_VALUE_STRING};
}

int main(void)
{
    struct xpti_event event = {.metadata.first = &(struct xpti_metadata_item){.key = 1, .value = 1}};
    xptiTraceInit(1, 0, "1.0", "solver");
    CHECK(subscriber);
    subscriber(XPTI_SIGNAL, NULL, &event, 1, NULL);
    return 0;
}
