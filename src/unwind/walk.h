/* The state of one walk, and the steps that it is made of. */
#pragma once

#include "unwind/cfi.h"

enum rule_kind {
    /* The plain kinds, as two bits. The CFA is sp or fp plus a constant, and the return address is saved. */
    RULE_FROM_FP = 1,
    RULE_SAVES_FP = 2,
    RULE_LAST_PLAIN = 3,

    RULE_LEAF,      /* the return address is still in the link register */
    RULE_REALIGNED, /* GCC's frame for over-aligned variables, which keeps the CFA beside the saved fp */
    RULE_GENERAL,   /* needs the whole row */
    RULE_SIGNAL,    /* the stub that a handler returns to */
    RULE_COROUTINE, /* the stub that the function of a makecontext returns to */
    RULE_OUTERMOST,
    RULE_NO_TABLE,
    RULE_NO_MODULE,
};

/* Lives in the cache's `walks`. */
struct walk {
    const void **claim;
    struct unwind_cache *cache; /* NULL when an interrupted walk is using it */
    uintptr_t running;          /* the thread's own pc */
    uint64_t checked;           /* a bit for each cached module that this walk has found still loaded */
    bool guessed;
    struct unwind_module spare; /* the last module described */

    /* Plain steps follow only sp and fp. All registers are kept for an earlier frame, `behind` steps back,
     * and are brought forward when a row needs them. */
    size_t behind;
    struct frame tracked;
    struct registers registers;

    struct peek_stack stack;
    struct table table;
    struct cfi_function function;
    struct cfi_row row;
};

static_assert(sizeof(struct walk) <= sizeof(((struct unwind_cache *)0)->walks[0]), "a walk fits its place");

/* cache.c */

/* Claims a walk, or returns NULL if interrupted ones hold them all. `user` is an address on the stack. */
struct walk *cache_open(struct unwind_cache *cache, const void *user);
void cache_close(struct walk *walk);
/* The result is good until the next call. NULL outside modules. */
const struct unwind_module *cache_module(struct walk *walk, uintptr_t address);
struct unwind_rule cache_rule(struct walk *walk, const struct frame *frame);
/* Empties the cache and returns true if another file has taken the place of one that the walk relied on. */
bool cache_drop_if_stale(struct walk *walk);

/* The place for `address` in one way. Every frame waits for this, so it is three single-cycle steps from
 * the return address to a byte offset. aarch64's two idle low bits are filled by the higher ones. */
static ALWAYS_INLINE struct unwind_rule *cache_place(struct unwind_cache *cache, unsigned way,
                                                     uintptr_t address)
{
    uintptr_t key = address + 1, offset = (key << 4 ^ key >> (UNWIND_SET_BITS - 4));
    return (void *)((char *)cache->rules[way] +
                    (offset & (sizeof cache->rules[0] - sizeof(struct unwind_rule))));
}

static ALWAYS_INLINE const struct unwind_rule *cache_find(struct unwind_cache *cache, uintptr_t address)
{
#pragma GCC unroll 4
    for (unsigned way = 0; way < UNWIND_WAYS; way++) {
        const struct unwind_rule *rule = cache_place(cache, way, address);
        if (likely(rule->address == address))
            return rule;
    }
    return nullptr;
}

/* rule.c */

struct unwind_rule rule_make(struct walk *walk, const struct unwind_module *module,
                             const struct frame *frame);
/* For the plain kinds and RULE_REALIGNED. Changes nothing on failure. */
bool rule_step(struct walk *walk, struct unwind_rule rule, struct frame *frame);
/* `module` may be NULL. */
bool code_read(const struct walk *walk, const struct unwind_module *module, uintptr_t address, uint8_t *code,
               size_t size);

static ALWAYS_INLINE uintptr_t words_from(uintptr_t base, intptr_t count)
{
    return base + (uintptr_t)count * WORD;
}

/* guess.c */

/* Leaves a frame that has no table. */
bool guess_step(struct walk *walk, struct frame *frame);
bool guess_follows_call(struct walk *walk, uintptr_t return_address);
