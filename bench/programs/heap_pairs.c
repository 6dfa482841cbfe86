/* heap_pairs DEPTH PAIRS LIVE: malloc and free at the ends of a thousand call paths. LIVE is a power of two.
 * It prints the nanoseconds of CPU time that a pair took. */
#include "timing.h"

enum { PATHS = 1000, PAIRS_A_VISIT = 50 };

static void **live;
static unsigned made, last_live;

static __attribute__((noinline)) unsigned allocate(void)
{
    static const size_t sizes[] = {16, 40, 100, 256, 600, 2000};
    for (int i = 0; i < PAIRS_A_VISIT; i++, made++) {
        free(live[made & last_live]);
        live[made & last_live] = malloc(sizes[made % 6]);
    }
    return made;
}

static unsigned right(unsigned path, int depth);

/* NOLINTBEGIN(misc-no-recursion) */
static __attribute__((noinline)) unsigned left(unsigned path, int depth)
{
    volatile unsigned result = !depth     ? allocate()
                               : path & 1 ? left(path / 2, depth - 1)
                                          : right(path / 2, depth - 1);
    return result;
}

static __attribute__((noinline)) unsigned right(unsigned path, int depth)
{
    volatile unsigned result = !depth     ? allocate()
                               : path & 1 ? right(path / 2, depth - 1)
                                          : left(path / 2, depth - 1);
    return result + 1;
}
/* NOLINTEND(misc-no-recursion) */

int main(int count, char **arguments)
{
    enum { OTHER_FRAMES = 6 };
    if (count != 4)
        return 2;
    int depth = (int)strtol(arguments[1], NULL, 10) - OTHER_FRAMES;
    unsigned long pairs = strtoul(arguments[2], NULL, 10);
    last_live = (unsigned)strtoul(arguments[3], NULL, 10) - 1;
    live = calloc(last_live + 1, sizeof *live);
    double start = cpu_ns();
    for (unsigned path = 0; made < pairs; path++)
        left(path % PATHS, depth);
    printf("pair %f\n", (cpu_ns() - start) / made);
}
