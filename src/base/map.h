/* A hash table of fixed-size items whose leading bytes are the key. Keys must have no padding.
 * Adding or removing an item moves others, so pointers last only until the next change. */
#pragma once

#include "base/base.h"

struct map {
    uint32_t key_size, item_size;
    size_t count, capacity;
    uint32_t *hashes; /* zero marks a free slot */
    char *items;
};

/* An empty map of `type`, a struct that starts with a member named `key`. */
#define MAP_OF(type) ((struct map){.key_size = sizeof(((type *)0)->key), .item_size = sizeof(type)})
#define MAP_EACH(type, item, map) \
    for (type *item = map_next(map, nullptr); item; (item) = map_next(map, item))

void *map_find(const struct map *map, const void *key);
/* Finds the item, or adds one that is zero but for its key. NULL when memory runs out. */
void *map_get(struct map *map, const void *key);
void map_remove(struct map *map, void *item);
void *map_next(const struct map *map, const void *item);
/* Frees the items and leaves the map empty. */
void map_clear(struct map *map);
