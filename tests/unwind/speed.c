/* Prints the cost of a walk with warm caches, and checks that the rule cache earns its place. */
#include "check.h"

enum { LIMIT = 512, FUNCTIONS = 64 };

static struct unwind_cache cache;
static struct unwind_stack stack;
static uint64_t seed = 1;

static double best_walk(struct unwind_stack bounds, bool cached, size_t *count)
{
    static uintptr_t frames[LIMIT];
    int repeats = cached ? 500 : 20;
    double best = SECOND;
    for (int round = 0; round < 7; round++) {
        bool whole = false;
        double start = now_ns();
        for (int i = 0; i < repeats; i++) {
            if (!cached)
                unwind_forget();
            *count = unwind_here(&cache, bounds, frames, LIMIT, &whole);
        }
        double each = (now_ns() - start) / repeats;
        best = MIN(best, each);
        CHECK(whole);
    }
    return best;
}

static DISTINCT void measure(void)
{
    size_t count;
    double cached = best_walk(stack, true, &count),
           unknown = best_walk((struct unwind_stack){0, 0}, true, &count);
    double empty = best_walk(stack, false, &count);
    printf("%3zu frames: %5.0f ns (%.1f a frame), %5.0f on an unknown stack, %5.0f with an empty cache\n",
           count, cached, cached / (double)count, unknown, empty);
    CHECK(cached < empty);
}

static void (*const functions[FUNCTIONS])(int);

/* clang-format off */
#define EIGHT(each, n) each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7)
#define ALL(each) EIGHT(each, 1) EIGHT(each, 2) EIGHT(each, 3) EIGHT(each, 4) \
                  EIGHT(each, 5) EIGHT(each, 6) EIGHT(each, 7) EIGHT(each, 8)
#define DEFINE(n) \
    static DISTINCT void function##n(int depth) \
    { \
        char frame[n]; \
        depth ? functions[next_random(&seed) % FUNCTIONS](depth - 1) : measure(); \
        __asm__ volatile("" : : "r"(frame) : "memory"); \
    }
#define NAME(n) function##n,
ALL(DEFINE)
static void (*const functions[FUNCTIONS])(int) = {ALL(NAME)};
/* clang-format on */

int main(void)
{
    need_unwinder();
    stack = own_stack();
    enum { OTHER_FRAMES = 7 };
    for (int depth = 16; depth <= 256; depth *= 4)
        functions[0](depth - OTHER_FRAMES);
}
