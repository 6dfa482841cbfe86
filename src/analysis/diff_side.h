/* What a comparison keeps of each of its two recordings. */
#pragma once

#include "analysis/durations.h"
#include "analysis/profile.h"

enum { LOG_UNIT = 1 << 23 };

/* Sums over some spans in a row. */
struct batch {
    uint64_t total;
    uint64_t logs; /* of their durations, to base 2 and in LOG_UNITs, each plus the same constant */
};

/* The spans of one label. */
struct series {
    const struct label *label;
    uint64_t total, self;
    int64_t first, last; /* begin and end */
    double cpu;          /* sampled inside them, but for spinning */
    struct durations durations;
    /* In the order of reading, 2^shift spans to a batch. A lone span has no batches. */
    struct batch *batches;
    unsigned shift;
};

struct diff_side {
    struct recording recording;
    ARRAY(struct series) spans;
    place_rows functions;
    const struct metric *metric; /* the filter's, or NULL if the recording has none of that name */
    const struct metric *cpu;
    /* The variance of a sum of samples for each unit of its weight, or 0 where nothing is left to chance: of
     * a function's share of the metric, of all of it, and of CPU time. */
    double grain, sum_grain, cpu_grain;
    double working_cpu; /* all but spinning */
    uint64_t unfinished, preemptions;
    bool running;

    /* While reading. */
    const struct filter *filter;
    struct profile profile;
    struct context context;
    struct map unnamed_waits, spreads;
};

/* Whether threads spin there while they wait for others, for as long as the machine makes them. */
bool place_spins(const struct place *place);

/* The recording must be open, and the filter set. */
void diff_side_read(struct diff_side *side);
/* Leaves the recording open. */
void diff_side_free(struct diff_side *side);
