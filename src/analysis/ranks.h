/* How tasks and functions spread over the ranks of a job, and which rank holds the others up.
 *
 * A rank is folded into the spreads as soon as its processes have been read, so memory does not grow with
 * ranks times rows. It waits for the end if another worker may have some of its files, or if its code has no
 * names yet. The order of folding changes nothing. */
#pragma once

#include "analysis/profile.h"

/* A rank that lacks the row counts as 0. */
struct spread {
    long double min, max, mean; /* the mean is set last */
    struct sum sum;
    int32_t max_rank; /* the lowest of those that have `max` */
};

struct spread_row {
    struct {
        const struct label *label; /* or NULL for a function */
        const struct text *function, *module;
    } key;
    uint64_t ranks; /* that have it */
    struct spread self, total;
    struct sum working; /* of a task: its own CPU time at work, less that in waiting */
};

/* Ranks that meet at barriers all take equally long, so it is their work that tells them apart. */
struct rank_row {
    int32_t rank;
    const struct text *host;
    uint64_t work; /* time in tasks and CPU time outside them, less `wait` */
    uint64_t wait; /* in tasks that are named as waits, and CPU time in MPI or in a runtime's scheduler */
};

struct task_time {
    const struct label *label;
    uint64_t total, self;
};

struct leaf {
    struct {
        uint32_t creator, call, path;
    } key;
    double weight;
};

/* What one process adds to its rank. */
struct rank_part {
    int32_t rank;
    const struct text *host;
    ARRAY(struct task_time) tasks;
    ARRAY(struct leaf) leaves;
};

struct ranks {
    struct recording *recording;
    const struct filter *filter;

    /* Once finished. Spreads come by their largest total for tasks, and their largest self for functions. */
    ARRAY(struct rank_row) each;
    ARRAY(struct spread_row) tasks, functions;
    const struct rank_row *slow;                        /* or NULL */
    const struct spread_row *slow_task, *slow_function; /* where it is furthest above the mean, or NULL */

    /* While reading. */
    struct map rows;
    ARRAY(struct rank_part) parts; /* not yet folded */
    struct rank_part *current;     /* or NULL outside any rank */
    struct map leaves;             /* of that */
    ARRAY(uint8_t) waits;          /* for each label, what ranks_is_wait() has found */
    struct fold *fold;
};

struct merger;
struct wire;

void ranks_start(struct ranks *ranks, struct recording *recording, const struct filter *filter);
/* Between these two, `current` takes the process's tasks. */
void ranks_begin_process(struct ranks *ranks, const struct process *process);
void ranks_end_process(struct ranks *ranks);
void ranks_take_sample(struct ranks *ranks, const struct sample *sample);
void ranks_put(struct wire *wire, const struct ranks *ranks);
void ranks_merge(struct merger *merger, struct ranks *ranks);
/* Once the code has names. */
void ranks_finish(struct ranks *ranks);
void ranks_free(struct ranks *ranks);

/* For ranks_fold.c. */
bool ranks_is_wait(struct ranks *ranks, const struct label *label);
void ranks_add_row(struct ranks *ranks, const struct spread_row *more);

/* ranks_fold.c */
/* Adds the parts of one rank to `each` and `rows`. The first says whether that can be done yet. */
bool rank_has_names(struct ranks *ranks, const struct rank_part *parts, size_t count);
void rank_fold(struct ranks *ranks, const struct rank_part *parts, size_t count);
void fold_free(struct fold *fold);
