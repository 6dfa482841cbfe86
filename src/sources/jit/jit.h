#pragma once

#include "base/base.h"

/* Records a JIT's notification. Returns 1, or 0 for one that it cannot use. Exported for the agent library.
 */
EXPORT int ittprof_jit_notify(int event, const void *data);
