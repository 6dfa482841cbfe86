/* How the wrappers of a file find the functions that they hide, which it lists as WRAPPED(X). */
#pragma once

#include <dlfcn.h>

#include "base/base.h"

static struct {
#define X(name) typeof (&(name))(name);
    WRAPPED(X) /* NOLINT(bugprone-reserved-identifier): glibc's names */
#undef X
} hidden;

/* All at once and early, since dlsym is not safe in a signal handler or after vfork. */
__attribute__((constructor(101))) static COLD void find_hidden(void)
{
#define X(name) STORE(hidden.name, (typeof(hidden.name))dlsym(RTLD_NEXT, #name), RELAXED);
    WRAPPED(X)
#undef X
}

/* The constructors of other libraries run before ours. */
#define NEXT(name) (likely(LOAD(hidden.name, RELAXED)) ? hidden.name : (find_hidden(), hidden.name))
