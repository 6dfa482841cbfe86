/* What programs report besides spans: counters, histograms, metadata of no span, and their own allocators. */
#pragma once

#include "analysis/wire.h"
#include "pairing/entry.h"

enum value_class { VALUES_COUNTER, VALUES_HISTOGRAM, VALUES_METADATA, VALUES_HEAP, VALUE_CLASSES };

struct value_key {
    const struct text *domain, *name;
    uint32_t class, type;
};

struct value_row {
    struct value_key key;
    uint64_t count;
    /* A counter's values, as bits of its type. `min` and `max` leave out NaN unless there is nothing else. */
    uint64_t min, max;
    uint64_t last; /* of the process that changed it last */
    int64_t time;  /* when that was */
    struct {
        uint64_t count, last;
        int64_t time;
    } current;                 /* the same for the process that is being read */
    struct attribute *context; /* of a counter, or the latest metadata, or a histogram's latest "x" and "y" */
    uint64_t bytes, frees;     /* of an allocator */
};

struct values {
    struct pool *pool;
    struct map rows;
    ARRAY(struct value_key) changed;               /* the counters of the process that is being read */
    ARRAY(struct value_row) sorted[VALUE_CLASSES]; /* by domain and name, once finished */
};

void values_start(struct values *values, struct pool *pool);
/* Between processes, and after the last. */
void values_next_process(struct values *values);
void values_take(struct values *values, const struct entry *entry);
/* As in analysis/partial.h. */
void values_put(struct wire *wire, const struct values *values);
void values_merge(struct wire *wire, struct values *values);
void values_finish(struct values *values);
void values_free(struct values *values);
