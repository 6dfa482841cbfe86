/* A block lies in the bucket of its mark, in the first table that has room there. The counts of marks spare
 * nearly every free the search. All is relaxed, since the program orders the calls that concern one block. */
#include "sources/heap/heap.h"
#include "sources/sampler/nodes.h"

enum { BUCKET = 8, TABLES = UINT8_MAX / BUCKET };

constexpr size_t TABLE_SIZE = sizeof(uintptr_t) << HEAP_MARK_BITS;
constexpr uintptr_t LARGE = 1;

struct heap_marks ittprof_heap_marks;

static void *tables[TABLES];

static uintptr_t *bucket_of(void *table, const void *block)
{
    return (uintptr_t *)table + heap_mark_of(block) / BUCKET * BUCKET;
}

bool marks_add(const void *block, bool is_large)
{
    for (void **table = tables; table < tables + TABLES && shelf_stock(table, TABLE_SIZE); table++) {
        uintptr_t *bucket = bucket_of(LOAD(*table, ACQUIRE), block);
        for (uintptr_t *slot = bucket; slot < bucket + BUCKET; slot++) {
            if (__atomic_compare_exchange_n(slot, &(uintptr_t){0}, (uintptr_t)block | is_large, false,
                                            __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
                __atomic_fetch_add(&ittprof_heap_marks.counts[heap_mark_of(block)], 1, __ATOMIC_RELAXED);
                return true;
            }
        }
    }
    return false;
}

bool marks_remove(const void *block, bool *is_large)
{
    for (void **table = tables; table < tables + TABLES && LOAD(*table, ACQUIRE); table++) {
        uintptr_t *bucket = bucket_of(LOAD(*table, RELAXED), block);
        for (uintptr_t *slot = bucket; slot < bucket + BUCKET; slot++) {
            uintptr_t word = LOAD(*slot, RELAXED);
            if ((word & ~LARGE) == (uintptr_t)block) {
                *is_large = word & LARGE;
                __atomic_fetch_sub(&ittprof_heap_marks.counts[heap_mark_of(block)], 1, __ATOMIC_RELAXED);
                STORE(*slot, 0, RELAXED);
                return true;
            }
        }
    }
    return false;
}
