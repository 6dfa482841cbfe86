#pragma once

#include "base/base.h"

/* If set, it hears of the blocks of custom allocators too. Either address may be NULL, and `caller` is where
 * the program's call returns to. */
extern void (*itt_heap_observer)(const void *released, const void *block, size_t size, const void *caller);
