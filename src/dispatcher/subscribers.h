/* The libraries that XPTI_SUBSCRIBERS names. They are loaded when first needed, and never unloaded. */
#pragma once

#include "base/base.h"

enum tracing { TRACING_UNDECIDED, TRACING_OFF, TRACING_ON };
extern enum tracing tracing;

/* Returns whether tracing is on. `caller` is an address in the code that called the dispatcher. */
bool tracing_decide(const void *caller);
/* Calls xptiTraceFinish of each. */
void subscribers_finish(const char *stream);

/* For entry points. */
static ALWAYS_INLINE bool tracing_is_on(void)
{
    enum tracing now = LOAD(tracing, RELAXED);
    return likely(now == TRACING_ON) ||
           (now == TRACING_UNDECIDED && tracing_decide(__builtin_return_address(0)));
}
