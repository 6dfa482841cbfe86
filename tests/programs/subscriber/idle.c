/* A subscriber that listens to nothing. */
#include "format/xpti_abi.h"

xpti_trace_init xptiTraceInit;
xpti_trace_finish xptiTraceFinish;

void xptiTraceInit(unsigned major, unsigned minor, const char *version, const char *stream)
{
    (void)major, (void)minor, (void)version, (void)stream;
}

void xptiTraceFinish(const char *stream)
{
    (void)stream;
}
