/* Exact paths, limits, stale caches and the stack that a walk takes. */
#include <execinfo.h>
#include <signal.h>

#include "odd_frames.h"

#ifndef STACK_LIMIT
#define STACK_LIMIT 4096
#endif

enum { LIMIT = 64 };

static struct unwind_cache cache;
static struct unwind_stack stack;
static uintptr_t frames[LIMIT];
static size_t count;
static bool whole;

static DISTINCT void take(void)
{
    count = unwind_here(&cache, stack, frames, LIMIT, &whole);
}

static DISTINCT void compare_with_libgcc(void)
{
    void *expected[LIMIT];
    size_t length = (size_t)backtrace(expected, LIMIT);
    take();
    CHECK(whole && unwind_function_start(frames[0]) == (uintptr_t)take);
    CHECK(unwind_function_start(frames[1]) == (uintptr_t)compare_with_libgcc);
    /* A sanitizer's wrapper of backtrace() adds a frame. */
    CHECK(count == length + 1 || (SANITIZED && count == length));
    for (size_t i = 1; i <= count - 2; i++)
        CHECK((uintptr_t)expected[length - i] - frames[count - i] <= 1);
    CHECK(frames[2] == (uintptr_t)__builtin_return_address(0) - 1);
}

static void on_signal(int)
{
    compare_with_libgcc();
    __asm__ volatile("");
}

static void spoiled(void)
{
    spoil_registers(compare_with_libgcc);
}

static void twice_in_register(void)
{
    cfa_in_register(spoiled);
}

static void test_paths(void)
{
    signal(SIGUSR1, on_signal);
    for (int pass = 0; pass < 2; pass++) {
        compare_with_libgcc();
        realigned(compare_with_libgcc);
        cfa_by_expression(compare_with_libgcc);
        cfa_in_register(twice_in_register);
        raise(SIGUSR1);
    }
}

static DISTINCT void test_limits(void)
{
    size_t depth = unwind_here(&cache, stack, frames, LIMIT, &whole);
    for (size_t limit = 0; limit <= depth; limit++) {
        frames[limit] = 7;
        CHECK(unwind_here(&cache, stack, frames, limit, &whole) == limit);
        CHECK(whole == (limit == depth) && frames[limit] == 7);
    }
    CHECK(unwind_function_start(0) == 0 && unwind_function_start((uintptr_t)&cache) == (uintptr_t)&cache);
}

static DISTINCT void test_replaced_module(bool announced)
{
    for (int turn = 0; turn < 6; turn++) {
        void *handle;
        caller_function *function = load_plugin(turn % 2 ? SMALL_PLUGIN : LARGE_PLUGIN, &handle);
        function(take);
        CHECK(whole && unwind_function_start(frames[1]) == (uintptr_t)function);
        CHECK(unwind_function_start(frames[2]) == (uintptr_t)test_replaced_module);
        dlclose(handle);
        if (announced)
            unwind_forget();
    }
}

static caller_function *deepest_caller;
static uintptr_t mark;

static DISTINCT void take_and_mark(void)
{
    mark = (uintptr_t)__builtin_frame_address(0);
    count = unwind_here(&cache, stack, frames, LIMIT, &whole);
}

static void call_deepest(void)
{
    deepest_caller(take_and_mark);
}

static void call_from_plugin(void)
{
    void *handle;
    static caller_function *function;
    if (!function)
        function = load_plugin(SMALL_PLUGIN, &handle);
    else
        function(call_deepest);
}

static size_t stack_taken(caller_function *caller)
{
    static ucontext_t home, coroutine;
    uint8_t *room = memset(map_pages(64 * KIB), 0xa5, 64 * KIB), *lowest = room;
    CHECK(getcontext(&coroutine) == 0);
    coroutine.uc_stack = (stack_t){.ss_sp = room, .ss_size = 64 * KIB};
    coroutine.uc_link = &home;
    deepest_caller = caller;
    makecontext(&coroutine, call_from_plugin, 0);
    unwind_forget();
    CHECK(swapcontext(&home, &coroutine) == 0 && whole);
    while (*lowest == 0xa5)
        lowest++;
    return mark - (uintptr_t)lowest;
}

static void test_stack_use(void)
{
    caller_function *callers[] = {cfa_in_register, cfa_by_expression, realigned, jit_copy(jit_framed)};
    call_from_plugin();
    for (size_t i = 0; i < COUNT_OF(callers); i++) {
        size_t taken = stack_taken(callers[i]);
        printf("stack taken: %zu bytes\n", taken);
        CHECK(taken < STACK_LIMIT);
    }
}

int main(void)
{
    need_unwinder();
    test_paths();
    stack = own_stack();
    test_paths();
    test_limits();
    test_replaced_module(true);
    test_replaced_module(false);
    if (!SANITIZED)
        test_stack_use();
}
