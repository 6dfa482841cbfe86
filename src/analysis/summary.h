/* Everything that a report says, added up over threads and processes. Rows come largest first. */
#pragma once

#include "analysis/durations.h"
#include "analysis/profile.h"
#include "analysis/ranks.h"
#include "analysis/values.h"
#include "reader/code.h"
#include "reader/reader.h"

struct totals {
    uint64_t count, unfinished, total, self;
};

struct span_row {
    const struct label *label;
    struct totals totals;
    struct durations durations;
};

struct thread_row {
    uint32_t tid;
    const struct text *name;
    uint64_t tasks, busy, waiting; /* `busy` is time inside tasks */
    uint64_t cpu;                  /* as sampled */
};

struct process_row {
    struct process process;
    ARRAY(struct thread_row) threads;
};

struct sync_row {
    struct {
        const struct text *type, *name;
    } key;
    uint64_t waits, wait, longest_wait, holds, hold;
};

struct openmp_row {
    const struct label *key;
    uint64_t threads, count, total;
    uint64_t barrier_wait; /* over all threads of the team */
    uint64_t iterations;
    uint32_t schedules;
};

struct code_row {
    uint32_t pid;
    int32_t rank;
    const struct text *host;
    const struct code_range *range;
};

/* The tasks in depth-first order. */
struct tree_row {
    const struct label *label;
    uint32_t depth;
    struct totals totals;
};

struct summary {
    struct recording *recording;
    const struct filter *filter;
    ARRAY(struct process_row) processes;
    ARRAY(struct span_row) spans;
    ARRAY(struct sync_row) sync;
    ARRAY(struct openmp_row) openmp;
    ARRAY(struct code_row) code;
    ARRAY(struct tree_row) tree;
    struct values values;
    struct profile profile;
    struct overview *overview; /* NULL, or the caller's to fill; set it after summary_start() */
    struct ranks ranks;

    /* While reading. */
    bool nested; /* `tree` is wanted */
    ARRAY(struct thread_row) threads;
    ARRAY(uint32_t) met_in; /* for each label, the last process with a span of it, counted from 1 */
    ARRAY(struct totals) paths;
    struct map regions;
};

/* Between start and finish, some files are read, and then the summaries of later ones may be merged in. What
 * is added to a summary must be added to analysis/partial.c too. */
void summary_start(struct summary *summary, struct recording *recording, const struct filter *filter,
                   bool tree);
/* As recording_read_files(). */
bool summary_read(struct summary *summary, size_t first, size_t end);
void summary_finish(struct summary *summary);
void summary_free(struct summary *summary);

/* The share of the team's time that went to waiting at barriers, in percent. */
double openmp_imbalance_percent(const struct openmp_row *row);
