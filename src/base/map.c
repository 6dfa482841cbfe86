#include "base/map.h"

#include "base/hash.h"
#include "base/memory.h"

/* Most keys are a few words, for which a loop beats a call. */
static bool has_words(const struct map *map)
{
    return map->key_size % sizeof(uint64_t) == 0;
}

static uint32_t hash_key(const struct map *map, const void *key)
{
    uint64_t hash = has_words(map) ? hash_words(key, map->key_size / sizeof(uint64_t))
                                   : hash_bytes(key, map->key_size, 0);
    return (uint32_t)hash | 1U << 31;
}

static bool is_key(const struct map *map, const char *item, const char *key)
{
    if (!has_words(map))
        return memcmp(item, key, map->key_size) == 0;
    for (size_t at = 0; at < map->key_size; at += sizeof(uint64_t))
        if (memcmp(item + at, key + at, sizeof(uint64_t)) != 0)
            return false;
    return true;
}

static char *item_at(const struct map *map, size_t slot)
{
    return map->items + slot * map->item_size;
}

static size_t slot_of(const struct map *map, const void *item)
{
    return (size_t)((const char *)item - map->items) / map->item_size;
}

/* The slot that holds `key`, or the free one where it belongs. */
static size_t probe(const struct map *map, const void *key, uint32_t hash)
{
    size_t mask = map->capacity - 1, slot = hash & mask;
    while (map->hashes[slot] && (map->hashes[slot] != hash || !is_key(map, item_at(map, slot), key)))
        slot = (slot + 1) & mask;
    return slot;
}

static size_t storage_size(const struct map *map)
{
    return map->capacity * (map->item_size + sizeof *map->hashes);
}

static bool grow(struct map *map)
{
    struct map grown = *map;
    grown.capacity = MAX(2 * map->capacity, 8);
    grown.hashes = memory_get(storage_size(&grown));
    if (!grown.hashes)
        return false;
    grown.items = (char *)(grown.hashes + grown.capacity);
    for (size_t from = 0; from < map->capacity; from++) {
        if (!map->hashes[from])
            continue;
        size_t to = probe(&grown, item_at(map, from), map->hashes[from]);
        grown.hashes[to] = map->hashes[from];
        memcpy(item_at(&grown, to), item_at(map, from), map->item_size);
    }
    map_clear(map);
    *map = grown;
    return true;
}

void *map_find(const struct map *map, const void *key)
{
    if (!map->count)
        return nullptr;
    size_t slot = probe(map, key, hash_key(map, key));
    return map->hashes[slot] ? item_at(map, slot) : nullptr;
}

void *map_get(struct map *map, const void *key)
{
    if (4 * map->count >= 3 * map->capacity && !grow(map))
        return nullptr;
    uint32_t hash = hash_key(map, key);
    size_t slot = probe(map, key, hash);
    char *item = item_at(map, slot);
    if (!map->hashes[slot]) {
        map->hashes[slot] = hash;
        map->count++;
        memset(item, 0, map->item_size);
        memcpy(item, key, map->key_size);
    }
    return item;
}

void map_remove(struct map *map, void *item)
{
    size_t mask = map->capacity - 1, hole = slot_of(map, item);
    /* Pull back each later item whose probe would otherwise stop at the hole. */
    for (size_t slot = (hole + 1) & mask; map->hashes[slot]; slot = (slot + 1) & mask) {
        if (((slot - map->hashes[slot]) & mask) < ((slot - hole) & mask))
            continue;
        map->hashes[hole] = map->hashes[slot];
        memcpy(item_at(map, hole), item_at(map, slot), map->item_size);
        hole = slot;
    }
    map->hashes[hole] = 0;
    map->count--;
}

void *map_next(const struct map *map, const void *item)
{
    for (size_t slot = item ? slot_of(map, item) + 1 : 0; slot < map->capacity; slot++)
        if (map->hashes[slot])
            return item_at(map, slot);
    return nullptr;
}

void map_clear(struct map *map)
{
    if (map->hashes)
        memory_put(map->hashes, storage_size(map));
    *map = (struct map){.key_size = map->key_size, .item_size = map->item_size};
}
