/* A subscriber that says what it is told, and that calls the dispatcher while it is still being loaded. */
#include "client.h"

__attribute__((constructor)) static void start(void)
{
    printf("loading %d\n", xptiTraceEnabled());
}

#ifdef UNDEFINED
void defined_nowhere(void);
#endif

EXPORT void xptiTraceInit(unsigned major, unsigned minor, const char *version, const char *stream)
{
#ifdef UNDEFINED
    defined_nowhere();
#endif
    printf("init %s %u %u %s\n", stream, major, minor, version);
}

#ifndef NO_FINISH
EXPORT void xptiTraceFinish(const char *stream)
{
    printf("finish %s\n", stream);
}
#endif
