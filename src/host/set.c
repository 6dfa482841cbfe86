#include "host/set.h"

void set_grow(struct set *set)
{
    size_t capacity = MAX(2 * set->capacity, 8);
    struct set grown = {set->count, capacity, memory_get(capacity * sizeof *set->hashes),
                        memory_get(capacity * sizeof *set->items)};
    for (size_t from = 0; from < set->capacity; from++) {
        if (!set->hashes[from])
            continue;
        size_t to = set->hashes[from] & (capacity - 1);
        while (grown.hashes[to])
            to = (to + 1) & (capacity - 1);
        grown.hashes[to] = set->hashes[from];
        grown.items[to] = set->items[from];
    }
    set_clear(set);
    *set = grown;
}

void set_clear(struct set *set)
{
    free(set->hashes);
    free(set->items);
    *set = (struct set){};
}
