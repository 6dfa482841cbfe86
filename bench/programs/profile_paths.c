/* Runs for a second through a thousand call paths of the given depth, each ending in a qsort callback.
 * A second argument gives the rounds to make instead. It prints those, and its CPU time. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef unsigned step(unsigned path, int depth);
static step *const steps[256];

static int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static unsigned sort(unsigned seed)
{
    int numbers[256];
    for (int i = 0; i < 256; i++)
        numbers[i] = (int)((seed = seed * 1103515245 + 12345) >> 20);
    qsort(numbers, 256, sizeof *numbers, compare);
    return (unsigned)numbers[0];
}

#define FOUR(each, name) each(name##0) each(name##1) each(name##2) each(name##3)
#define SIXTEEN(each, name) FOUR(each, name##0) FOUR(each, name##1) FOUR(each, name##2) FOUR(each, name##3)
#define SIXTY_FOUR(each, name) \
    SIXTEEN(each, name##0) SIXTEEN(each, name##1) SIXTEEN(each, name##2) SIXTEEN(each, name##3)
#define ALL(each) SIXTY_FOUR(each, 10) SIXTY_FOUR(each, 11) SIXTY_FOUR(each, 12) SIXTY_FOUR(each, 13)

#define DEFINE(number)                                                               \
    static unsigned step_##number(unsigned path, int depth)                          \
    {                                                                                \
        path = path * 1664525 + 1013904223;                                          \
        return (depth ? steps[path >> 24](path, depth - 1) : sort(path)) ^ (number); \
    }
#define NAME(number) step_##number,

ALL(DEFINE)
static step *const steps[256] = {ALL(NAME)};

int main(int count, char **arguments)
{
    int depth = count > 1 ? (int)strtol(arguments[1], NULL, 10) : 64;
    volatile unsigned sum = 0;
    long wanted = count > 2 ? strtol(arguments[2], NULL, 10) : 0, rounds = 0;
    for (; wanted ? rounds < wanted : clock() < CLOCKS_PER_SEC; rounds++)
        for (unsigned path = 0; path < 1000; path++)
            sum += steps[path % 256](path, depth);
    printf("rounds %ld cpu %f\n", rounds, (double)clock() / CLOCKS_PER_SEC);
    return 0;
}
