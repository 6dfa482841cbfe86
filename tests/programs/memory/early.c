/* A library whose constructor runs before the wrappers' own. Its first allocation is by atexit, under a lock,
 * or with IN_DLSYM by a search that fails. */
#include <dlfcn.h>

#include "memory/common.h"

static void nothing(void)
{
}

STEP __attribute__((constructor)) void in_early_library(void)
{
#ifdef IN_DLSYM
    CHECK(!dlsym(RTLD_DEFAULT, "no_such_symbol") && dlerror());
#endif
    for (int i = 0; i < 100; i++)
        atexit(nothing);
    KEEP(malloc(MIB));
}
