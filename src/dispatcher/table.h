/* A hash table of places in the data arena that only grows. Finding takes no lock.
 *
 * A slot holds half of the hash beside the place, so that neither a miss nor growth touches the entries.
 * Each stripe has its own slots and lock. When they are replaced the old ones turn to zeros, and a reader
 * that finds nothing in them looks again. */
#pragma once

#include "dispatcher/heap.h"
#include "dispatcher/locks.h"

enum { TABLE_SIZE_MASK = 63 };

struct table {
    uintptr_t slots[STRIPES]; /* their address, plus the logarithm of their number */
    struct {
        alignas(CACHE_LINE) size_t count;
    } used[STRIPES];
};

typedef bool table_match(const void *entry, const void *key);

static ALWAYS_INLINE unsigned table_stripe(uint64_t hash)
{
    return (hash >> 32) % STRIPES;
}

static ALWAYS_INLINE uint64_t *table_slots(uintptr_t slots)
{
    return (uint64_t *)(slots & ~(uintptr_t)TABLE_SIZE_MASK);
}

static ALWAYS_INLINE size_t table_capacity(uintptr_t slots)
{
    return (size_t)1 << (slots & TABLE_SIZE_MASK);
}

/* The place of the entry that matches, or 0. */
static ALWAYS_INLINE uint32_t table_find(const struct table *table, uint64_t hash, table_match *match,
                                         const void *key)
{
    /* Acquires what table_add() released: the slots of a grown stripe, and a slot's entry. */
    for (uintptr_t slots, tried = 0; (slots = LOAD(table->slots[table_stripe(hash)], ACQUIRE)) != tried;) {
        size_t mask = table_capacity(slots) - 1;
        uint64_t slot;
        for (size_t i = hash & mask; (slot = LOAD(table_slots(slots)[i], ACQUIRE)); i = (i + 1) & mask)
            if (slot >> 32 == (uint32_t)hash && likely(match(arena_at(ARENA_DATA, (uint32_t)slot), key)))
                return (uint32_t)slot;
        tried = slots;
    }
    return 0;
}

/* Returns `place`, or that of an entry which another thread added first, or 0 without memory. */
uint32_t table_add(struct table *table, uint64_t hash, table_match *match, const void *key, uint32_t place);
