/* Sorts many rows without following their pointers for each comparison, which would miss the caches. */
#pragma once

#include "host/host.h"

/* The smaller number comes first, and then the texts decide, in byte order. */
struct sort_key {
    uint64_t number;
    const struct text *texts[2];
};

/* Gives the order of `compare`, which must agree with the keys wherever those differ. */
void sort_by_keys(void *rows, size_t count, size_t size, struct sort_key (*key_of)(const void *row),
                  int (*compare)(const void *, const void *));

#define ARRAY_SORT_BY(array, key_of, compare) \
    sort_by_keys((array).items, (array).count, sizeof *(array).items, key_of, compare)
