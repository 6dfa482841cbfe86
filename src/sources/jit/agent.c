/* The two entry points of INTEL_JIT_PROFILER64. Their names are so common that no library that is preloaded
 * may export them, which is why the runtime keeps them in a library of their own. */
#include "sources/jit/jit.h"

EXPORT unsigned Initialize(void);
EXPORT int NotifyEvent(int event, const void *data);

unsigned Initialize(void)
{
    return 1; /* profiling is on */
}

int NotifyEvent(int event, const void *data)
{
    return ittprof_jit_notify(event, data);
}
