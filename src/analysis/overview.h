/* What threads and counters did over time, in a fixed number of bins.
 *
 * Bins start a nanosecond wide, and neighbours merge whenever a later time turns up. Only so many threads
 * have bins of their own: when there are more, the least active half is added to one lane of `others`. */
#pragma once

#include "reader/reader.h"

enum { OVERVIEW_BINS = 512, BIN_SHARES = 4, MOST_SERIES = 256 };

/* At least so much of a bin's busy time was that label's own. */
struct share {
    const struct label *label;
    uint64_t time;
};

struct bin {
    uint64_t busy, waiting, cpu;
    struct share shares[BIN_SHARES];
};

struct lane {
    struct bin *bins;       /* or NULL while the thread counts among the others */
    uint64_t weight;        /* all its time of the three kinds */
    uint64_t folded_weight; /* its weight when it last lost its bins, or 0 */
};

/* The lowest and highest value in each bin. `low` is above `high` where there is none. */
struct band {
    double low, high;
};

struct series {
    char *domain, *name;
    uint32_t type;
    struct band all[OVERVIEW_BINS];
    /* Of the process that is being read. */
    struct band bands[OVERVIEW_BINS];
    double last[OVERVIEW_BINS];
    bool changed;
};

struct overview {
    int64_t origin;
    unsigned shift;            /* a bin is 2 to this power wide */
    uint64_t end, process_end; /* the latest times, from the origin */
    ARRAY(struct lane *) lanes, binned;
    struct lane others;
    ARRAY(struct series *) series;
    struct map known_series;
};

struct overview *overview_new(const struct filter *filter);
/* Takes NULL too. */
void overview_free(struct overview *overview);

/* In these, `*lane` is the thread's, and is made at its first use. */
void overview_busy(struct overview *overview, struct lane **lane, const struct span *task, uint64_t self);
void overview_wait(struct overview *overview, struct lane **lane, const struct span *wait);
/* A sample stands for the CPU time that led up to it. */
void overview_cpu(struct overview *overview, struct lane **lane, int64_t time, uint64_t cpu);
void overview_entry(struct overview *overview, const struct entry *entry);
/* Between processes, and after the last. */
void overview_next_process(struct overview *overview);

/* Moves all of `from`, and frees it. `labels` is NULL, or has the label for each index of those in `from`. */
void overview_merge(struct overview *into, struct overview *from, const struct label *const *labels);
/* Leaves bins to the `kept` most active lanes, which come first in `binned`. */
void overview_fold(struct overview *overview, size_t kept);
