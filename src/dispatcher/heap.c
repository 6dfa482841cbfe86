#include "dispatcher/heap.h"

#include <errno.h>
#include <pthread.h>

#include "dispatcher/exports.h"
#include "dispatcher/locks.h"
#include "os/pages.h"
#include "os/races.h"

constexpr size_t SEGMENT_SIZE = (size_t)SEGMENT_UNITS * UNIT;

enum { PLACE_LIMIT = INT32_MAX }; /* an object's ID is signed */
/* Past these, an arena takes regions that get large pages, which cost less to fill and to search. */
enum { SMALL_SEGMENTS = 2 };

static_assert(sizeof(struct share) <= FIRST_BLOCK * UNIT / 2, "a share lies in its own first block");

char *segments[ARENA_COUNT][(size_t)1 << (32 - SEGMENT_BITS)];

struct share no_share = {.spares = {[0 ... POOL_COUNT - 1] = {.count = SPARE_BATCH}}};
thread_local struct share *share __attribute__((tls_model("initial-exec"))) = &no_share;

/* Under LOCK_MEMORY. No arena has a segment 0, so small numbers are never IDs. */
static struct block regions[ARENA_COUNT] = {[0 ... ARENA_COUNT - 1] = {SEGMENT_UNITS, SEGMENT_UNITS}};
static struct share *idle_shares;
static struct spare *batches[POOL_COUNT]; /* peeked at without the lock */

static size_t held;
static pthread_key_t share_key;
static bool has_share_key;

size_t ittprof_xpti_memory(void)
{
    return LOAD(held, RELAXED);
}

static void *map_quietly(size_t size)
{
    int error = errno;
    race_checks_off();
    void *pages = pages_get(size);
    race_checks_on();
    errno = error;
    return pages;
}

/* One system call costs less than a fault for each page. */
static void take_into_use(void *memory, size_t size)
{
    int error = errno;
    size_t ahead = (uintptr_t)memory % page_size();
    pages_prefault((char *)memory - ahead, ahead + size);
    __atomic_fetch_add(&held, size, __ATOMIC_RELAXED);
    errno = error;
}

void *heap_pages_get(size_t size)
{
    void *pages = map_quietly(size);
    if (pages)
        take_into_use(pages, size);
    return pages;
}

void heap_pages_drop(void *pages, size_t size)
{
    int error = errno;
    pages_drop(pages, size);
    __atomic_fetch_sub(&held, size, __ATOMIC_RELAXED);
    errno = error;
}

static bool add_region(enum arena arena, size_t units)
{
    struct block *region = &regions[arena];
    size_t first = region->end / SEGMENT_UNITS, count = round_up(units, SEGMENT_UNITS) / SEGMENT_UNITS;
    if (first > SMALL_SEGMENTS)
        count = MAX(count, LARGE_PAGES_FROM / SEGMENT_SIZE);
    if (count * SEGMENT_UNITS > PLACE_LIMIT - region->end)
        return false;
    char *pages = map_quietly(count * SEGMENT_SIZE);
    if (!pages)
        return false;
    for (size_t i = 0; i < count; i++)
        STORE(segments[arena][first + i], pages + i * SEGMENT_SIZE, RELAXED);
    region->next = region->end;
    region->end += (uint32_t)(count * SEGMENT_UNITS);
    return true;
}

static uint32_t cut_from_region(enum arena arena, size_t units)
{
    struct block *region = &regions[arena];
    uint32_t place = 0;
    lock(LOCK_MEMORY);
    if (units <= region->end - region->next || add_region(arena, units)) {
        place = region->next;
        region->next += (uint32_t)units;
    }
    unlock(LOCK_MEMORY);
    if (place)
        take_into_use(arena_at(arena, place), units * UNIT);
    return place;
}

static void share_leave(void *own)
{
    share = &no_share;
    lock(LOCK_MEMORY);
    ((struct share *)own)->next_idle = idle_shares;
    idle_shares = own;
    unlock(LOCK_MEMORY);
}

__attribute__((constructor)) static void watch_threads(void)
{
    has_share_key = pthread_key_create(&share_key, share_leave) == 0;
}

static bool share_take(void)
{
    lock(LOCK_MEMORY);
    struct share *own = idle_shares;
    if (own)
        idle_shares = own->next_idle;
    unlock(LOCK_MEMORY);
    if (!own) {
        uint32_t place = cut_from_region(ARENA_DATA, FIRST_BLOCK);
        if (!place)
            return false;
        own = arena_at(ARENA_DATA, place);
        uint32_t units = (uint32_t)round_up(sizeof *own, CACHE_LINE) / UNIT;
        own->blocks[ARENA_DATA] = (struct block){place + units, place + FIRST_BLOCK, FIRST_BLOCK};
    }
    share = own;
    if (has_share_key)
        pthread_setspecific(share_key, own);
    return true;
}

NOINLINE uint32_t arena_refill(enum arena arena, size_t units)
{
    if (share == &no_share)
        return share_take() ? arena_get(arena, units * UNIT) : 0;
    if (units > FIRST_BLOCK)
        return cut_from_region(arena, round_up(units, CACHE_LINE / UNIT));
    struct block *block = &share->blocks[arena];
    uint32_t size = MIN(MAX(2 * block->size, FIRST_BLOCK), LARGEST_BLOCK);
    uint32_t place = cut_from_region(arena, size);
    if (place)
        *block = (struct block){place + (uint32_t)units, place + size, size};
    return place;
}

NOINLINE struct spare *pool_refill(enum pool pool)
{
    if (share == &no_share && !share_take())
        return nullptr;
    struct spares *own = &share->spares[pool];
    if (own->first)
        return own->first;
    struct spare *batch = own->full_batch;
    if (!batch && LOAD(batches[pool], RELAXED)) {
        lock(LOCK_MEMORY);
        if ((batch = batches[pool]))
            STORE(batches[pool], batch->next_batch, RELAXED);
        unlock(LOCK_MEMORY);
    }
    if (batch)
        *own = (struct spares){.first = batch, .count = SPARE_BATCH};
    return batch;
}

NOINLINE bool pool_make_room(enum pool pool)
{
    if (share == &no_share && !share_take())
        return false;
    struct spares *own = &share->spares[pool];
    if (own->count < SPARE_BATCH)
        return true;
    if (own->full_batch) {
        lock(LOCK_MEMORY);
        own->full_batch->next_batch = batches[pool];
        STORE(batches[pool], own->full_batch, RELAXED);
        unlock(LOCK_MEMORY);
    }
    *own = (struct spares){.full_batch = own->first};
    return true;
}
