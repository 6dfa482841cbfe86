/* A hash table of pointers to items that are kept elsewhere, at 12 bytes a slot. A zeroed set is empty. */
#pragma once

#include "host/host.h"

struct set {
    size_t count, capacity;
    uint32_t *hashes; /* zero marks a free slot */
    void **items;
};

void set_grow(struct set *set);
/* Leaves the set empty. */
void set_clear(struct set *set);

/* The slot of the item that `equal` accepts, or else a new one, which is NULL for the caller to fill. */
static ALWAYS_INLINE void **set_slot(struct set *set, uint64_t full_hash, const void *key,
                                     bool (*equal)(const void *item, const void *key))
{
    if (unlikely(4 * set->count >= 3 * set->capacity))
        set_grow(set);
    uint32_t hash = (uint32_t)full_hash | 1U << 31;
    size_t mask = set->capacity - 1, slot = hash & mask;
    for (; set->hashes[slot]; slot = (slot + 1) & mask)
        if (set->hashes[slot] == hash && equal(set->items[slot], key))
            return &set->items[slot];
    set->hashes[slot] = hash;
    set->count++;
    return &set->items[slot];
}
