#pragma once

#include "base/base.h"

/* For the agent library: records a JIT's notification. Returns 1, or 0 for one that it cannot use. */
EXPORT int ittprof_jit_notify(int event, const void *data);
