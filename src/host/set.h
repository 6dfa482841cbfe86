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

typedef bool set_equal(const void *item, const void *key);

static ALWAYS_INLINE uint32_t set_mark(uint64_t hash)
{
    return (uint32_t)hash | 1U << 31;
}

static ALWAYS_INLINE void set_prefetch(const struct set *set, uint64_t hash)
{
    if (!set->count)
        return;
    size_t slot = set_mark(hash) & (set->capacity - 1);
    __builtin_prefetch(&set->hashes[slot]);
    __builtin_prefetch(&set->items[slot]);
}

/* The slot that holds the item, or the free one where it belongs. */
static ALWAYS_INLINE size_t set_probe(const struct set *set, uint64_t hash, const void *key, set_equal *equal)
{
    size_t mask = set->capacity - 1, slot = set_mark(hash) & mask;
    while (set->hashes[slot] && (set->hashes[slot] != set_mark(hash) || !equal(set->items[slot], key)))
        slot = (slot + 1) & mask;
    return slot;
}

/* The slot of the item that `equal` accepts, or NULL. */
static ALWAYS_INLINE void **set_find(const struct set *set, uint64_t hash, const void *key, set_equal *equal)
{
    size_t slot = set->count ? set_probe(set, hash, key, equal) : 0;
    return set->count && set->hashes[slot] ? &set->items[slot] : nullptr;
}

/* The same, or else a new slot, which is NULL for the caller to fill. */
static ALWAYS_INLINE void **set_slot(struct set *set, uint64_t hash, const void *key, set_equal *equal)
{
    if (unlikely(4 * set->count >= 3 * set->capacity))
        set_grow(set);
    size_t slot = set_probe(set, hash, key, equal);
    set->count += !set->hashes[slot];
    set->hashes[slot] = set_mark(hash);
    return &set->items[slot];
}
