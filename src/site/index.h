/* From the IDs of sites to objects. It only grows. Finding takes no lock, and most often one cache line.
 *
 * When the slots are replaced the old ones turn to zeros, and a reader that finds nothing looks again. */
#pragma once

#include "base/base.h"

enum { INDEX_FIRST_BITS = 8, INDEX_BITS_MASK = 63 };

struct index_slot {
    uint64_t id;
    void *object;
};

struct site_index {
    uintptr_t slots; /* their address, plus the logarithm of their number */
    size_t count;
    void *(*get_pages)(size_t size);
    void (*drop_pages)(void *pages, size_t size);
};

static ALWAYS_INLINE struct index_slot *index_slots(uintptr_t slots)
{
    return (struct index_slot *)(slots & ~(uintptr_t)INDEX_BITS_MASK);
}

static ALWAYS_INLINE size_t index_capacity(uintptr_t slots)
{
    return (size_t)1 << (slots & INDEX_BITS_MASK);
}

/* NULL if the ID has no object. The loads acquire what index_add() released. */
static ALWAYS_INLINE void *index_find(const struct site_index *index, uint64_t id)
{
    for (uintptr_t slots, tried = 0; (slots = LOAD(index->slots, ACQUIRE)) != tried; tried = slots) {
        struct index_slot *all = index_slots(slots);
        size_t mask = index_capacity(slots) - 1;
        uint64_t found;
        void *object;
        for (size_t i = id & mask; (found = LOAD(all[i].id, ACQUIRE)); i = (i + 1) & mask)
            if (likely(found == id && (object = LOAD(all[i].object, ACQUIRE))))
                return object;
    }
    return nullptr;
}

static inline void index_put(uintptr_t slots, struct index_slot slot)
{
    struct index_slot *all = index_slots(slots);
    size_t mask = index_capacity(slots) - 1, i = slot.id & mask;
    while (all[i].id)
        i = (i + 1) & mask;
    STORE(all[i].object, slot.object, RELAXED);
    STORE(all[i].id, slot.id, RELEASE);
}

static inline bool index_grow(struct site_index *index)
{
    uintptr_t old = index->slots, bits = old ? (old & INDEX_BITS_MASK) + 1 : INDEX_FIRST_BITS;
    void *pages = index->get_pages(sizeof(struct index_slot) << bits);
    if (!pages)
        return false;
    for (size_t i = 0; old && i < index_capacity(old); i++)
        if (index_slots(old)[i].id)
            index_put((uintptr_t)pages + bits, index_slots(old)[i]);
    STORE(index->slots, (uintptr_t)pages + bits,
          SEQ_CST); /* readers must see this before they can see zeros */
    if (old)
        index->drop_pages(index_slots(old), index_capacity(old) * sizeof(struct index_slot));
    return true;
}

/* For one thread at a time, and an ID that is not there. Fails without memory. */
static inline bool index_add(struct site_index *index, uint64_t id, void *object)
{
    if (index->count >= index_capacity(index->slots) / 2 && !index_grow(index))
        return false;
    index->count++;
    index_put(index->slots, (struct index_slot){id, object});
    return true;
}
