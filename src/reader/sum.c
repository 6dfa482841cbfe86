#include "reader/sum.h"

enum { INTEGER_BIN = 18 }; /* its units are ones */

constexpr long double BIN_SIZE = 0x1p64L;

static void raise_to(struct sum *sum, int64_t bin)
{
    if (bin > sum->bin)
        *sum = (struct sum){0, bin == sum->bin + 1 ? sum->high : 0, bin};
}

void sum_merge(struct sum *sum, struct sum other)
{
    raise_to(sum, other.bin);
    raise_to(&other, sum->bin);
    sum->high += other.high;
    sum->low += other.low;
}

void sum_add(struct sum *sum, long double weight)
{
    long double size = weight < 0 ? -weight : weight;
    int64_t bin = INTEGER_BIN, sign = weight < 0 ? -1 : 1;
    if (size == 0)
        return;
    for (; size >= BIN_SIZE; bin++)
        size /= BIN_SIZE;
    for (; size < 1; bin--)
        size *= BIN_SIZE;
    uint64_t high = (uint64_t)size, low = size == high ? 0 : (uint64_t)((size - high) * BIN_SIZE);
    sum_merge(sum, (struct sum){sign * (__int128)high, sign * (__int128)low, bin});
}

long double sum_value(const struct sum *sum)
{
    long double value = (long double)sum->high + (long double)sum->low / BIN_SIZE;
    for (int64_t bin = sum->bin; bin > INTEGER_BIN; bin--)
        value *= BIN_SIZE;
    for (int64_t bin = sum->bin; bin < INTEGER_BIN && value != 0; bin++)
        value /= BIN_SIZE;
    return value;
}
