/* libittprof-heap.so: what its wrappers share. They decide only whether a call concerns the runtime. */
#pragma once

#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sources/heap/hooks.h"

#define HOOKS ittprof_heap_hooks
#define CALLER __builtin_return_address(0)

/* clang-format off */
#define WRAPPED(X)                                                                                        \
    X(malloc) X(free) X(calloc) X(realloc) X(memalign) X(posix_memalign) X(aligned_alloc) X(valloc) X(pvalloc) \
    X(mmap) X(munmap) X(mremap)
/* clang-format on */

extern struct hidden {
#define X(name) typeof (&(name))(name);
    WRAPPED(X)
#undef X
} hidden __attribute__((visibility("hidden")));

COLD void find_hidden(void);

/* The loader and the constructors of other libraries allocate before ours has run. */
#define NEXT(name) (LOAD(hidden.name, RELAXED) ?: (find_hidden(), hidden.name))

/* A sanitizer allocates while it starts, before libc has: there is no environment to read yet. */
static inline bool can_record(uint64_t until_sample)
{
    return environ && !heap_is_inside(until_sample);
}

/* Returns what leave() needs. */
static ALWAYS_INLINE uint64_t enter(void)
{
    uint64_t until_sample = ittprof_heap_thread.until_sample;
    ittprof_heap_thread.until_sample = HEAP_INSIDE;
    return until_sample;
}

void *leave_slowly(void *block, size_t size, uint64_t until_sample, const void *caller);

/* Counts the block, which may be NULL, and returns it. */
static ALWAYS_INLINE void *leave(void *block, size_t size, uint64_t until_sample, const void *caller)
{
    if (unlikely(size >= until_sample) || unlikely(size >= HEAP_CERTAIN))
        return leave_slowly(block, size, until_sample, caller);
    ittprof_heap_thread.until_sample = until_sample - size;
    return block;
}

/* Takes up to two more words, as the forms of operator delete do. */
typedef void release_function(void *block, uintptr_t second, uintptr_t third);

void release_slowly(void *block, uintptr_t second, uintptr_t third, release_function *next);

static ALWAYS_INLINE void release(void *block, uintptr_t second, uintptr_t third, release_function *next)
{
    if (unlikely(heap_may_be_recorded(block)))
        release_slowly(block, second, third, next);
    else
        next(block, second, third);
}

static ALWAYS_INLINE release_function *next_free(void)
{
    return (release_function *)(void (*)(void))NEXT(free);
}
