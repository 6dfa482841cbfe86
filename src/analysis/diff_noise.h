/* Tells a change from chance. docs/diff.md states the rule. */
#pragma once

#include "analysis/diff_side.h"

enum verdict {
    VERDICT_NOISE,
    VERDICT_UNSURE, /* beyond the noise, but just what a busy machine does too */
    VERDICT_MORE,
    VERDICT_LESS,
    VERDICT_APPEARED,
    VERDICT_VANISHED,
};

struct change {
    long double old, new;
    double noise;    /* the largest difference that chance explains */
    double doubtful; /* the part of the difference that a busy machine may have made */
    enum verdict verdict;
};

enum {
    FEWEST_PARTS = 5,
    MOST_PARTS = 10,
    TIME_SLICE = 5 * MILLISECOND, /* any row may lose one */
};

/* Judges the rows of one table. */
struct judge {
    const struct diff_side *old, *new;
    /* In standard errors: the normal limit, and then Student's for each number of degrees of freedom. */
    double limits[MOST_PARTS];
};

/* Whether a row of that size could show a change at all. Only such rows count in judge_start(). */
bool judge_time_matters(uint64_t time);
bool judge_weight_matters(const struct diff_side *side, long double weight);
/* The more rows, the wider each one's noise, so that chance marks none of them in 99 comparisons of 100. */
void judge_start(struct judge *judge, const struct diff_side *old, const struct diff_side *new, size_t rows);

/* What differs between runs, and shows in neither. */
double least_time_noise(long double old, long double new);
/* Of the difference between two sums of random samples. */
double sampling_noise(const struct judge *judge, long double old, long double new, double grain);

/* Either may be NULL. */
struct change judge_spans(const struct judge *judge, struct series *old, struct series *new);
/* Of the filter's metric. */
struct change judge_weights(const struct judge *judge, long double old, long double new);
struct change judge_all_weights(const struct judge *judge);

/* The self time of all tasks, added up from their rows. */
struct task_sum {
    struct change change;
    double variance, confirmed;
};

void task_sum_add(struct task_sum *sum, const struct change *row, uint64_t old_self, uint64_t new_self);
struct change judge_task_sum(const struct task_sum *sum);

/* Whether `witness`, another measure of the same change, shows at least half of it. */
bool change_is_confirmed(const struct change *change, double witness);
/* Infinite if it was nothing before. */
double change_percent(const struct change *change);
bool metric_is_time(const struct metric *metric);
