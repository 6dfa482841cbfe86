#include "dispatcher/table.h"

enum { FIRST_BITS = 9, FIRST_SLOTS = 1 << FIRST_BITS };

static void put(uintptr_t slots, uint64_t slot)
{
    size_t mask = table_capacity(slots) - 1, i = (slot >> 32) & mask;
    while (table_slots(slots)[i])
        i = (i + 1) & mask;
    STORE(table_slots(slots)[i], slot, RELEASE);
}

/* Whether a slot is used cannot be predicted, so those that are get gathered without a branch. */
static void put_all(uintptr_t slots, const uint64_t from[FIRST_SLOTS])
{
    uint64_t used[FIRST_SLOTS];
    size_t count = 0;
    for (size_t i = 0; i < FIRST_SLOTS; i++) {
        used[count] = from[i];
        count += from[i] != 0;
    }
    for (size_t i = 0; i < count; i++)
        put(slots, used[i]);
}

static NOINLINE bool grow(uintptr_t *stripe)
{
    uintptr_t old = *stripe, bits = old ? (old & TABLE_SIZE_MASK) + 1 : FIRST_BITS;
    void *pages = heap_pages_get(sizeof(uint64_t) << bits);
    if (!pages)
        return false;
    uintptr_t slots = (uintptr_t)pages + bits;
    for (size_t i = 0; old && i < table_capacity(old); i += FIRST_SLOTS)
        put_all(slots, table_slots(old) + i);
    STORE(*stripe, slots, SEQ_CST); /* readers must see this before they can see zeros */
    if (old)
        heap_pages_drop(table_slots(old), table_capacity(old) * sizeof(uint64_t));
    return true;
}

uint32_t table_add(struct table *table, uint64_t hash, table_match *match, const void *key, uint32_t place)
{
    unsigned stripe = table_stripe(hash);
    uintptr_t *slots = &table->slots[stripe];
    size_t *count = &table->used[stripe].count;
    lock(stripe);
    uint32_t found = table_find(table, hash, match, key);
    if (!found && (*count < table_capacity(*slots) / 2 || grow(slots))) {
        put(*slots, hash << 32 | place);
        ++*count;
        found = place;
    }
    unlock(stripe);
    return found;
}
