/* The dispatcher's memory, which is never unmapped, so that a lookup needs no lock.
 *
 * An arena names its bytes by 32-bit *places*, in units of 16. A place serves as an ID, and any number can be
 * tested for being one. Threads take blocks from an arena and cut them up alone. What is freed goes to the
 * thread's own list, and from there in batches to threads that have none. */
#pragma once

#include "base/base.h"

enum { UNIT = 16, SEGMENT_BITS = 17, SEGMENT_UNITS = 1 << SEGMENT_BITS };
enum { FIRST_BLOCK = 4 * KIB / UNIT, LARGEST_BLOCK = 64 * KIB / UNIT };

/* Events have an arena to themselves, so that nothing else can be mistaken for one. */
enum arena { ARENA_DATA, ARENA_EVENTS, ARENA_COUNT };
enum pool { POOL_ITEMS, POOL_EVENTS, POOL_COUNT };

/* Lies over what has been freed. */
struct __attribute__((may_alias)) spare {
    struct spare *next, *next_batch;
};

enum { SPARE_BATCH = 128, RECENT_BITS = 6, GUESSES = 128 };

/* A thread's share. It passes to a new thread when this one ends. */
struct share {
    struct block {
        uint32_t next, end, size;
    } blocks[ARENA_COUNT];
    struct spares {
        struct spare *first, *full_batch;
        size_t count;
    } spares[POOL_COUNT];
    uint32_t turn, guesses[2][GUESSES]; /* of strings and of objects: see blobs.h */
    struct site *recent_sites[1 << RECENT_BITS];
    struct share *next_idle;
};

extern struct share no_share;
extern char *segments[ARENA_COUNT][(size_t)1 << (32 - SEGMENT_BITS)];
/* Never NULL. A thread starts with no_share, which has nothing to give and no room to take. */
extern thread_local struct share *share __attribute__((tls_model("initial-exec")));

uint32_t arena_refill(enum arena arena, size_t units);
struct spare *pool_refill(enum pool pool);
bool pool_make_room(enum pool pool);

/* Zeroed memory that is counted, or NULL. Dropped pages can still be read. */
void *heap_pages_get(size_t size);
void heap_pages_drop(void *pages, size_t size);

static ALWAYS_INLINE void *arena_at(enum arena arena, uint32_t place)
{
    return segments[arena][place >> SEGMENT_BITS] + (size_t)(place % SEGMENT_UNITS) * UNIT;
}

/* Whether a unit can be read there. */
static ALWAYS_INLINE bool arena_has(enum arena arena, uint32_t place)
{
    return LOAD(segments[arena][place >> SEGMENT_BITS], RELAXED);
}

/* The place of zeroed memory, or 0. */
static ALWAYS_INLINE uint32_t arena_get(enum arena arena, size_t size)
{
    struct block *block = &share->blocks[arena];
    size_t units = (size + UNIT - 1) / UNIT;
    if (unlikely(units > block->end - block->next))
        return arena_refill(arena, units);
    block->next += (uint32_t)units;
    return block->next - (uint32_t)units;
}

/* Releases a new object to the threads that load `link`, or acquires and returns the one that is there. */
static inline uint32_t place_publish(uint32_t *link, uint32_t place)
{
    uint32_t first = 0;
    __atomic_compare_exchange_n(link, &first, place, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    return first ? first : place;
}

/* NULL if nothing has been freed. */
static ALWAYS_INLINE struct spare *pool_get(enum pool pool)
{
    struct spare *spare = share->spares[pool].first;
    if (!spare && !(spare = pool_refill(pool)))
        return nullptr;
    share->spares[pool].first = spare->next;
    share->spares[pool].count--;
    return spare;
}

static ALWAYS_INLINE void pool_put(enum pool pool, struct spare *spare)
{
    if (unlikely(share->spares[pool].count == SPARE_BATCH) && !pool_make_room(pool))
        return;
    spare->next = share->spares[pool].first;
    share->spares[pool].first = spare;
    share->spares[pool].count++;
}
