/* Ranges of a process's memory, found by any address in them. */
#pragma once

#include "base/list.h"
#include "host/pool.h"

/* A range may lie inside one of a later layer. Those of one layer do not overlap. */
enum layer { LAYER_NAMED, LAYER_CUSTOM, LAYER_HEAP, LAYER_MAPPED, LAYERS };

struct extent {
    uint64_t start, end;
    uint64_t weight;    /* the bytes that it stands for */
    uint64_t carved;    /* of its own bytes, those in the live blocks of a custom allocator */
    uint32_t holder;    /* or 0 for a named range */
    uint32_t object;    /* its call, or 0 until it counts as a data object */
    uint64_t serial;    /* from then on; its pieces share it */
    uint64_t unclaimed; /* bytes that no object inside it has taken over */
    uint8_t layer;
    bool waits;
    union {
        struct link link;        /* while it waits for its tree, or is spare */
        struct extent *sides[2]; /* in its tree: those below it, and those above */
    };
};

/* Most blocks are gone before anyone searches, so they wait in a list until then. Empty when zeroed. */
struct extents {
    struct extent *trees[LAYERS];
    struct list waiting[LAYERS], spare;
    struct pool pool;
};

struct extent *extents_add(struct extents *extents, const struct extent *model);
void extents_remove(struct extents *extents, struct extent *extent);
/* The first that has a byte from `start` to just before `end`, or NULL. */
struct extent *extents_find(struct extents *extents, enum layer layer, uint64_t start, uint64_t end);
void extents_free(struct extents *extents);
