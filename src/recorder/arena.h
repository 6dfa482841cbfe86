/* The guest's memory, which never comes from the program's malloc. All of it needs the guard.
 * memory_get() and memory_put() serve the current process image, and a forked child starts with nothing. */
#pragma once

#include "base/base.h"

/* With `wiped`, a child finds the memory zeroed. */
void memory_start(bool wiped);
/* Zeroed memory that is never freed and that forked children inherit, for handles. NULL if there is none. */
void *memory_forever(size_t size);
