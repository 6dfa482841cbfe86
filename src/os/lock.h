/* A lock, and holding off what could interrupt its holder. */
#pragma once

#include "os/system.h"

/* Once, before the next two. */
void interruptions_prepare(void);
/* Holds off signals and cancellation, where the system has them. */
void interruptions_hold(struct interruptions *before);
void interruptions_allow(const struct interruptions *before);

/* A zeroed lock is free. Returns 0, or the id of a thread that died holding it: Windows ends a process by
 * killing its other threads wherever they are, and only then tells its libraries. */
uint32_t lock_take(struct lock *lock);
void lock_release(struct lock *lock);
