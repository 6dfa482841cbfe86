/* What programs report besides spans: counters, histograms, metadata of no span, and their own allocators. */
#pragma once

#include "host/pool.h"
#include "pairing/entry.h"

enum value_class { VALUES_COUNTER, VALUES_HISTOGRAM, VALUES_METADATA, VALUES_HEAP, VALUE_CLASSES };

struct value_row {
    struct {
        const struct text *domain, *name;
        uint32_t class, type;
    } key;
    uint64_t count;
    int64_t time; /* of the latest */
    /* A counter's values, as bits of its type. `min` and `max` leave out NaN unless there is nothing else. */
    uint64_t last, min, max;
    uint64_t process;          /* that `last` is from */
    struct attribute *context; /* of a counter, or the latest metadata, or a histogram's latest "x" and "y" */
    uint64_t bytes, frees;     /* of an allocator */
};

struct values {
    struct pool *pool;
    struct map rows;
    uint64_t process;
    ARRAY(struct value_row) sorted[VALUE_CLASSES]; /* by domain and name, once finished */
};

void values_start(struct values *values, struct pool *pool);
void values_next_process(struct values *values);
void values_take(struct values *values, const struct entry *entry);
void values_finish(struct values *values);
void values_free(struct values *values);
