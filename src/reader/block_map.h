/* Live blocks by their first byte. A report does little else than add and remove them, which the general map
 * of base/map.h would take four times as long for. Addresses come back soon, so a released block keeps its
 * slot until the map is full. Empty when zeroed. */
#pragma once

#include "host/host.h"

struct live_block {
    uint64_t start;  /* 0 in a free slot */
    uint32_t holder; /* 0 if it has an extent */
    uint32_t size;
    union {
        uint64_t weight;
        struct extent *extent;
    };
};

struct block_map {
    struct live_block *slots;
    size_t count, used, mask; /* `used` counts the slots of released blocks too */
    int shift;
};

enum { LARGE_BLOCK_MAP = 1 << 15 };

/* The upper bits of the hash, so that growing goes through both maps in order. */
static ALWAYS_INLINE size_t block_map_home(const struct block_map *map, uint64_t start)
{
    unsigned __int128 product = (unsigned __int128)start * 0x9e3779b97f4a7c15U;
    return ((uint64_t)product ^ (uint64_t)(product >> 64)) * 0x9e3779b97f4a7c15U >> map->shift;
}

static ALWAYS_INLINE void block_map_prefetch(const struct block_map *map, uint64_t start)
{
    if (likely(map->slots))
        __builtin_prefetch(&map->slots[block_map_home(map, start)]);
}

/* The slot that has the block, or the free one where it belongs. */
static ALWAYS_INLINE struct live_block *block_map_slot(const struct block_map *map, uint64_t start)
{
    size_t slot = block_map_home(map, start);
    while (map->slots[slot].start != start && map->slots[slot].start)
        slot = (slot + 1) & map->mask;
    return &map->slots[slot];
}

static ALWAYS_INLINE bool block_is_live(const struct live_block *block)
{
    return block->holder || block->extent;
}

static ALWAYS_INLINE struct live_block *block_map_find(const struct block_map *map, uint64_t start)
{
    struct live_block *block = map->count ? block_map_slot(map, start) : nullptr;
    return block && block_is_live(block) ? block : nullptr;
}

/* Collisions cost more than cache misses do, until the map is large. */
static ALWAYS_INLINE size_t block_map_limit(const struct block_map *map)
{
    return map->mask / 16 * (map->mask < LARGE_BLOCK_MAP ? 1 : 10);
}

/* Leaves out the released blocks, and grows unless those were many. */
static inline void block_map_renew(struct block_map *map)
{
    struct block_map old = *map;
    if (old.mask < LARGE_BLOCK_MAP || old.count >= block_map_limit(&old) / 4 * 3)
        map->mask = old.mask ? 2 * old.mask + 1 : 255;
    map->shift = __builtin_clzll(map->mask);
    map->used = map->count;
    map->slots = memory_get((map->mask + 1) * sizeof *map->slots);
    for (size_t slot = 0; old.slots && slot <= old.mask; slot++)
        if (block_is_live(&old.slots[slot]))
            *block_map_slot(map, old.slots[slot].start) = old.slots[slot];
    free(old.slots);
}

/* Finds the block, or adds one for the caller to fill. `start` must not be 0. */
static ALWAYS_INLINE struct live_block *block_map_get(struct block_map *map, uint64_t start)
{
    if (unlikely(map->used >= block_map_limit(map)))
        block_map_renew(map);
    struct live_block *block = block_map_slot(map, start);
    map->used += !block->start;
    map->count += !block_is_live(block);
    block->start = start;
    return block;
}

static ALWAYS_INLINE void block_map_remove(struct block_map *map, struct live_block *block)
{
    *block = (struct live_block){block->start};
    map->count--;
}
