/* call_paths DEPTH ROUNDS: 1,000 paths of that depth through 256 functions, each with a qsort callback
 * halfway. call_paths threads: 1,000 threads of 1 ms each. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

typedef uint64_t step(uint64_t seed, int left);
static step *const steps[256];
static int depth;

__attribute__((noinline)) static uint64_t work(uint64_t value, int count)
{
    for (int i = 0; i < count; i++)
        value = value * value + 1;
    return value;
}

static inline uint64_t descend(uint64_t seed, int left)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return left ? steps[seed >> 56](seed, left - 1) : work(seed, 100000);
}

static int compare(const void *first, const void *second)
{
    return descend(*(const uint64_t *)first, depth / 2 - 1) < *(const uint64_t *)second;
}

static inline uint64_t go_on(uint64_t seed, int left)
{
    uint64_t pair[] = {seed, seed};
    if (left != depth / 2)
        return descend(seed, left);
    qsort(pair, 2, sizeof *pair, compare);
    return pair[0];
}

/* clang-format off */
#define SIXTEEN(X, p) X(p##0) X(p##1) X(p##2) X(p##3) X(p##4) X(p##5) X(p##6) X(p##7) \
                      X(p##8) X(p##9) X(p##a) X(p##b) X(p##c) X(p##d) X(p##e) X(p##f)
#define FOUR(X, a, b, c, d) SIXTEEN(X, a) SIXTEEN(X, b) SIXTEEN(X, c) SIXTEEN(X, d)
#define ALL(X) FOUR(X, 0, 1, 2, 3) FOUR(X, 4, 5, 6, 7) FOUR(X, 8, 9, a, b) FOUR(X, c, d, e, f)
#define DEFINE(n) static uint64_t step_##n(uint64_t seed, int left) { return go_on(seed, left) ^ (0x100 + 0x##n); }
#define NAME(n) step_##n,
ALL(DEFINE)
static step *const steps[256] = {ALL(NAME)};
/* clang-format on */

static void *millisecond(void *value)
{
    for (struct timespec used = {0}; used.tv_nsec < 1000000; clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used))
        *(uint64_t *)value = work(*(uint64_t *)value, 10000);
    return NULL;
}

int main(int count, char **arguments)
{
    uint64_t sum = 0;
    pthread_t thread;
    if (count == 2) {
        for (int i = 0; i < 1000; i++)
            if (pthread_create(&thread, NULL, millisecond, &sum) || pthread_join(thread, NULL))
                return 1;
        return 0;
    }
    depth = atoi(arguments[1]);
    for (int i = 1000 * atoi(arguments[2]); i > 0; i--)
        sum += descend((uint64_t)i % 1000, depth);
    return sum == 1;
}
