/* Call paths from .eh_frame, safe in a signal handler.
 *
 * Nothing here allocates, locks, opens a file or changes errno, and damaged stacks or tables end a walk
 * early instead of faulting. Link with -z now: lazy binding needs more stack than a whole walk. */
#pragma once

#include <ucontext.h>

#include "base/base.h"

/* How to leave the frame at one address. Offsets count words from its stack or frame pointer. */
struct unwind_rule {
    uintptr_t address;
    int16_t cfa, return_address, fp;
    uint8_t kind;
    uint8_t module;
};

struct unwind_range {
    uintptr_t start, size;
};

struct unwind_module {
    struct unwind_range mapping; /* may have unreadable holes */
    struct unwind_range tables;  /* the segment that holds `index` */
    struct unwind_range code;
    uintptr_t index;   /* .eh_frame_hdr, or 0 */
    uintptr_t entry;   /* the loader's entry point, and 0 in other modules */
    uintptr_t mark_at; /* a word that tells this file from another one loaded in its place */
    uintptr_t mark;
    bool lasting; /* it can never be unloaded */
};

enum { UNWIND_SET_BITS = 10, UNWIND_WAYS = 3, UNWIND_MODULES = 64, UNWIND_WALKS = 2, UNWIND_RECENT = 256 };

/* For one thread at a time, empty when zeroed, and private to the unwinder. A signal handler may pass the
 * cache of the walk that it interrupted, and gets a slower walk. One that interrupts both gets a single
 * frame. */
struct unwind_cache {
    const void *users[UNWIND_WALKS];
    uint64_t generation;
    uint64_t lasting; /* a bit for each of `modules` */
    uint64_t module_count;
    uint64_t walks[UNWIND_WALKS][400]; /* working memory that a signal stack has no room for */
    struct unwind_rule rules[UNWIND_WAYS][1 << UNWIND_SET_BITS];
    struct unwind_rule recent[UNWIND_RECENT]; /* by the stack pointers at which they last served */
    struct unwind_module modules[UNWIND_MODULES];
};

static_assert(sizeof(struct unwind_rule) == 16, "four rules fill a cache line");
static_assert(sizeof(struct unwind_cache) <= 64 * KIB, "every thread has one");

/* The part of the thread's stack that may be in use, or {0, 0}. */
struct unwind_stack {
    uintptr_t low, high;
    bool is_left; /* the thread runs on another, so this one is not known to be readable */
};

/* Writes at most `limit` code addresses, innermost first, and returns how many. Each lies inside the
 * instruction of interest. That is the return address minus one, except in the innermost frame, in a frame
 * that a signal interrupted, and in the stubs that end a handler or a coroutine, which made no call.
 * `*whole` says that the walk reached the outermost frame: _start, a thread's start or a makecontext base.
 *
 * The code at the context's pc must stay loaded meanwhile, as it does when this thread was running it. */
size_t unwind_context(struct unwind_cache *cache, struct unwind_stack stack, const ucontext_t *context,
                      uintptr_t *frames, size_t limit, bool *whole);
/* The same from the caller, whose call of this function is frames[0]. */
size_t unwind_here(struct unwind_cache *cache, struct unwind_stack stack, uintptr_t *frames, size_t limit,
                   bool *whole);
uintptr_t unwind_context_pc(const ucontext_t *context);
/* The start of the function that holds `pc`, or `pc` if no table describes it. */
uintptr_t unwind_function_start(uintptr_t pc);
/* Makes every cache drop what it holds. Call it around dlclose. */
void unwind_forget(void);
/* False before glibc 2.35, where walks find no tables. */
bool unwind_available(void);
