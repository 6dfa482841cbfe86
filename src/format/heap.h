/* What the records of `record --memory` mean by their numbers. docs/memory.md has their layouts. */
#pragma once

#include "base/parse.h"

enum heap_mode { HEAP_OFF, HEAP_SAMPLED, HEAP_ALL };

#define HEAP_MODE_EXPECTED "sampled, all or off"

static inline bool heap_mode_parse(const char *text, enum heap_mode *mode)
{
    bool on = true, all = strcmp(text, "all") == 0;
    if (!all && strcmp(text, "sampled") != 0 && !parse_switch(text, &on))
        return false;
    *mode = all ? HEAP_ALL : on ? HEAP_SAMPLED : HEAP_OFF;
    return true;
}

enum heap_metric { OF_ALLOCATED, OF_ALLOCATIONS, OF_PEAK, OF_LEAKED, OF_TOUCHED, HEAP_METRICS };

extern const char *const heap_metric_names[HEAP_METRICS];

bool heap_has_metric(const char *name);

/* The `variant` of a block and of its release. */
enum block_flag {
    BLOCK_MAPPED = 1, /* an anonymous mapping, any part of which may be released */
    BLOCK_CUSTOM = 2, /* announced through ITT, and perhaps part of another block */
    /* A release whose call may yet fail or move the block. The next two speak of the thread's last such. */
    BLOCK_MOVING = 4,
    BLOCK_MOVED = 8, /* it is a block only if that was one */
    BLOCK_KEPT = 16, /* the call failed */
};

/* The `variant` of a touch. A data sample has the first two, beside those of enum sample_flag. */
enum data_flag {
    DATA_STATIC = 16, /* in a module */
    DATA_STACK = 32,
    TOUCH_EARLY = 64,      /* by the allocator, before the record of the block */
    TOUCH_CONTINUES = 128, /* recorded late, and in the tasks of the thread's touch before it */
};
