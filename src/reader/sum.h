/* A sum of weights that does not depend on their order or grouping, so that workers may share it out.
 *
 * Bits are added in bins of 64 places with fixed bounds, and no carry passes between bins. The highest bin
 * that any weight reached is kept, with the one below it. So integers are exact, and a real number loses only
 * what lies 64 bits or more below the largest. */
#pragma once

#include "base/base.h"

/* Zeroed, it is 0. It may lie in a map or a pool, which align to 8 bytes. */
struct sum {
    __int128 high, low;
    int64_t bin; /* of `high`, counted from below the smallest double */
} __attribute__((packed, aligned(8)));

/* `weight` is finite: a 64-bit integer, its negative, or a double. */
void sum_add(struct sum *sum, long double weight);
void sum_merge(struct sum *sum, struct sum other);
long double sum_value(const struct sum *sum);
