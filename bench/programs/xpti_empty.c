/* A subscriber that takes every notification of every stream, and does nothing with it. */
#include "dispatcher/exports.h"

static void ignore(uint16_t type, struct xpti_event *parent, struct xpti_event *event, uint64_t instance,
                   const void *data)
{
    (void)type, (void)parent, (void)event, (void)instance, (void)data;
}

EXPORT void xptiTraceInit(unsigned major, unsigned minor, const char *version, const char *stream)
{
    (void)major, (void)minor, (void)version;
    for (unsigned type = 1; type < XPTI_USER_DEFINED; type++)
        xptiRegisterCallback(xptiRegisterStream(stream), (uint16_t)type, ignore);
}

EXPORT void xptiTraceFinish(const char *stream)
{
    (void)stream;
}
