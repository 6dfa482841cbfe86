/* Reads of addresses that may be garbage. */
#pragma once

#include "unwind/arch.h"
#include "unwind/unwind.h"

/* Stacks hold red zones and other threads' variables, so sanitizers must not see these reads. */
#define UNCHECKED __attribute__((no_sanitize("address", "thread", "undefined")))

/* The smallest page of any system. */
enum { PEEK_PAGE = 4096 };

static ALWAYS_INLINE bool range_holds(struct unwind_range range, uintptr_t address, size_t size)
{
    return address - range.start < range.size && size <= range.size - (address - range.start);
}

static inline UNCHECKED uintptr_t raw_word(uintptr_t address)
{
    typedef uintptr_t __attribute__((aligned(1), may_alias)) loose_word;
    return *(const loose_word *)address;
}

static inline UNCHECKED uint32_t raw_half(uintptr_t address)
{
    typedef uint32_t __attribute__((aligned(1), may_alias)) loose_half;
    return *(const loose_half *)address;
}

/* Volatile, or a loop of these could become a call to a sanitizer's memcpy. */
static inline UNCHECKED uint8_t raw_byte(uintptr_t address)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): callers check it */
    return *(const volatile uint8_t *)address;
}

/* Has the kernel do the reading, so it is safe even while another thread unmaps the memory. `size` is at
 * most a page. */
bool peek_copy(void *to, uintptr_t from, size_t size);

enum { PEEK_COPY = 2048 };

/* Stack words are read through a window, which is on one of three things: the known stack, the pages of the
 * stack that the walk itself runs on, or a copy of anything else. */
struct peek_stack {
    struct unwind_range home, known; /* the thread's own stack, and the same if it can be read */
    struct unwind_range probed;
    struct unwind_range window;
    uintptr_t shift; /* from an address in the window to its bytes */
    uint8_t copy[PEEK_COPY];
};

/* `own_sp` is the caller's stack pointer if the walk starts from there, or else 0. */
static inline void peek_open(struct peek_stack *stack, struct unwind_stack own, uintptr_t own_sp)
{
    stack->home = (struct unwind_range){own.low, own.high > own.low ? own.high - own.low : 0};
    stack->known = (struct unwind_range){own.low, own.is_left ? 0 : stack->home.size};
    stack->probed = (struct unwind_range){0, 0};
    if (own_sp && !range_holds(stack->known, own_sp, 1))
        stack->probed = (struct unwind_range){own_sp & ~(uintptr_t)(PEEK_PAGE - 1), PEEK_PAGE};
    stack->window = stack->probed.size ? stack->probed : stack->known;
    stack->shift = 0;
}

/* Moves the window to the word at `address`, unless it is unreadable. */
bool peek_move(struct peek_stack *stack, uintptr_t address);

static inline bool peek_word(struct peek_stack *stack, uintptr_t address, uintptr_t *value)
{
    if (unlikely(!range_holds(stack->window, address, WORD)) && !peek_move(stack, address))
        return false;
    *value = raw_word(address + stack->shift);
    return true;
}
