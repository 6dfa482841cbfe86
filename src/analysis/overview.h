/* What threads and counters did over time, in a fixed number of bins.
 *
 * Bins start a nanosecond wide, and neighbours merge whenever a later time turns up. Only so many threads
 * have bins of their own: when there are more, the least active half is added to one lane of `others`. */
#pragma once

#include "reader/reader.h"

enum { OVERVIEW_BINS = 512, BIN_SHARES = 6 };

/* At least so much of a bin's busy time was that label's own. */
struct task_share {
    const struct label *label;
    uint64_t time;
};

struct bin {
    uint64_t busy, waiting, cpu;
    uint64_t stacked_waiting; /* in waits that nest like tasks, and so are no task's own time */
    struct task_share shares[BIN_SHARES];
};

struct lane {
    struct bin *bins; /* or NULL while the thread counts among the others */
    /* Sums for the latest bin, by label, so that many short tasks compete for its shares as one. */
    struct task_share *pending;
    uint64_t pending_bin;
    uint64_t busy, waiting, cpu;
    uint64_t folded_weight; /* the sum of those three when it last lost its bins, or 0 */
    struct process process;
    struct track track; /* the lane of the others has no name */
    size_t threads;     /* that it stands for, if it is the lane of the others; else 0 */
};

/* The lowest and highest value in each bin. `low` is above `high` where there is none. */
struct band {
    double low, high;
};

struct series {
    struct series_key {
        const struct text *domain, *name;
        uint64_t type;
    } key;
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
    ARRAY(struct lane *) tracks; /* those of the process that is being read, by index */
    struct process process;
    struct lane others;
    ARRAY(struct series *) series;
    struct map known_series;
};

struct merger;
struct wire;

void overview_start(struct overview *overview, const struct filter *filter);
struct visitor overview_visitor(struct overview *overview);
/* Once reading is over. Only the most active lanes are left, and `others` has the sums of the rest. */
void overview_finish(struct overview *overview);
void overview_free(struct overview *overview);

/* overview_wire.c, for workers. */
void overview_put(struct wire *wire, struct overview *overview);
void overview_merge(struct merger *merger, struct overview *overview);

/* For overview_wire.c. The first is overview_finish(), but keeps idle lanes. */
void overview_settle(struct overview *overview);
/* These add what another overview had, whose bins were 2 to the power `shift` wide. */
void overview_add_lane(struct overview *overview, const struct lane *lane, unsigned shift);
void overview_add_series(struct overview *overview, const struct series *series, unsigned shift);
