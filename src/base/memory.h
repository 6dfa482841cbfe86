/* The allocator of code that runs both in the command and inside a profiled program. Each links its own:
 * the command's exits when memory runs out, and the guest's returns NULL and needs the guard. */
#pragma once

#include "base/base.h"

/* Returns zeroed memory. */
void *memory_get(size_t size);
void memory_put(void *memory, size_t size);
