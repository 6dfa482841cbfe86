/* What the allocator's wrappers share with the runtime. Their fast paths are here, and call nothing. */
#pragma once

#include "format/heap.h"

/* One byte in each this many is sampled. */
constexpr size_t HEAP_GRAIN = 512 * KIB;
/* A block of this size or more is always recorded. */
constexpr size_t HEAP_CERTAIN = 256 * KIB;
/* A thread's `until_sample` while it is in the allocator, so that nested calls never reach a sample. */
constexpr uint64_t HEAP_INSIDE = (uint64_t)1 << 62;

enum { HEAP_MARK_BITS = 18 };

struct heap_thread {
    uint64_t until_sample; /* bytes; 0 sends every call to the runtime */
    uint32_t after_sample; /* bytes from there to the end of that grain */
    uint32_t random;
};

extern EXPORT thread_local struct heap_thread ittprof_heap_thread __attribute__((tls_model("initial-exec")));

struct heap_marks {
    bool all;
    uint8_t counts[1 << HEAP_MARK_BITS]; /* of the recorded blocks whose addresses hash alike */
};

extern EXPORT struct heap_marks ittprof_heap_marks;

static ALWAYS_INLINE bool heap_is_inside(uint64_t until_sample)
{
    return until_sample > HEAP_INSIDE / 2;
}

/* Neighbours have neighbouring marks, so these take a sixty-fourth of the cache that the blocks do. */
static ALWAYS_INLINE size_t heap_mark_of(const void *block)
{
    return ((uintptr_t)block >> 6 ^ (uintptr_t)block >> (6 + HEAP_MARK_BITS)) % (1U << HEAP_MARK_BITS);
}

/* Relaxed: the program has ordered a block's release after its allocation. */
static ALWAYS_INLINE bool heap_may_be_recorded(const void *block)
{
    return LOAD(ittprof_heap_marks.all, RELAXED) |
           LOAD(ittprof_heap_marks.counts[heap_mark_of(block)], RELAXED);
}

/* `caller` is where the wrapper returns to. All of them preserve errno. */
struct heap_hooks {
    /* Called inside. Returns the thread's next `until_sample`. */
    uint64_t (*allocated)(const void *block, size_t size, uint64_t until_sample, const void *caller);
    /* Before the allocator gets the block. `flags` is 0 or BLOCK_MOVING. Returns whether it was recorded. */
    bool (*releasing)(const void *block, unsigned flags);
    /* The call failed for which `releasing` returned true. */
    void (*kept)(const void *block);
    /* Whether a call of mmap or the like is the program's, and neither ours nor that of `allocator`. */
    bool (*counts_pages)(const void *caller, const void *allocator);
    void (*mapped)(const void *start, size_t size, unsigned flags, const void *caller);
    void (*unmapping)(const void *start, size_t size, unsigned flags);
    /* The program defines malloc itself, so the wrappers see none of its calls. */
    void (*bypassed)(void);
    /* Until then, the first of the calls above starts the runtime. */
    bool (*has_started)(void);
};

extern EXPORT const struct heap_hooks ittprof_heap_hooks;
