#include "analysis/diff.h"

#include <math.h>
#include <pthread.h>

#include "analysis/diff_match.h"
#include "analysis/diff_stalls.h"
#include "host/sort.h"
#include "reader/openmp.h"

/* A function that grows by less of the whole fails no gate. Few programs allocate the very same twice. */
static const double least_share = 0.001;

static void *read_side(void *side)
{
    diff_side_read(side);
    return nullptr;
}

static void read_both(struct diff *diff, const struct filter *filter)
{
    pthread_t thread;
    diff->sides[OLD].filter = diff->sides[NEW].filter = filter;
    bool apart = pthread_create(&thread, nullptr, read_side, &diff->sides[OLD]) == 0;
    read_side(&diff->sides[NEW]);
    if (apart)
        pthread_join(thread, nullptr);
    else
        read_side(&diff->sides[OLD]);
}

/* The indexes of each row in the two recordings. */
typedef ARRAY(struct { uint32_t index[2]; }) pairs;

/* Frees `matches`. */
static pairs list_pairs(uint32_t *matches, size_t old_count, size_t new_count)
{
    pairs list = {};
    ARRAY_REACH(list, old_count);
    for (uint32_t i = 0; i < old_count; i++)
        list.items[i] = (typeof(*list.items)){{i, NO_MATCH}};
    for (uint32_t i = 0; i < new_count; i++)
        if (matches[i] < old_count)
            list.items[matches[i]].index[NEW] = i;
        else
            *ARRAY_ADD(list) = (typeof(*list.items)){{NO_MATCH, i}};
    free(matches);
    return list;
}

/* Verdicts beyond the noise rank alike. */
static uint64_t rank_of(const struct diff_row *row)
{
    return MIN(row->change.verdict, VERDICT_MORE);
}

static double size_of(const struct diff_row *row)
{
    return (double)fabsl(row->change.new - row->change.old);
}

static int compare_rows(const void *a, const void *b)
{
    int order = ORDER(rank_of(b), rank_of(a));
    order = order ? order : ORDER(size_of(b), size_of(a));
    return order ? order : ORDER(a, b);
}

/* The bits of a positive double sort as it does. Its sign and last bit make room for the rank. */
static struct sort_key row_key(const void *row)
{
    uint64_t size = value_bits(&(double){size_of(row)}, VALUE_DOUBLE);
    return (struct sort_key){~(rank_of(row) << 62 | size >> 1), {&no_text, &no_text}};
}

/* How long a thread waits is up to the others, whose work has rows of its own. */
static bool is_wait(const struct label *label)
{
    return label->kind == KIND_WAIT || (label->kind == KIND_FRAME && openmp_is_stretch(label->domain));
}

static void compare_spans(struct diff *diff)
{
    struct diff_side *old = &diff->sides[OLD], *new = &diff->sides[NEW];
    pairs list = list_pairs(match_spans(old, new), old->spans.count, new->spans.count);
    size_t mattering = 0;
    ARRAY_EACH (pair, list) {
        struct diff_row *row = ARRAY_ADD(diff->spans);
        for (int side = OLD; side <= NEW; side++) {
            if (pair->index[side] == NO_MATCH)
                continue;
            row->spans[side] = &diff->sides[side].spans.items[pair->index[side]];
            row->label = row->spans[side]->label;
        }
        mattering += row->spans[OLD] && row->spans[NEW] &&
                     judge_time_matters(MAX(row->spans[OLD]->total, row->spans[NEW]->total));
    }
    free(list.items);

    struct judge judge;
    struct task_sum sum = {};
    bool gated = new->metric == new->cpu;
    judge_start(&judge, old, new, mattering);
    ARRAY_EACH (row, diff->spans) {
        struct series *before = row->spans[OLD], *after = row->spans[NEW];
        row->change = judge_spans(&judge, before, after);
        row->gated = gated && before && after && !is_wait(after->label);
        if (row->label->kind == KIND_TASK)
            task_sum_add(&sum, &row->change, before ? before->self : 0, after ? after->self : 0);
    }
    diff->all_spans = (struct diff_row){judge_task_sum(&sum), .gated = gated};
    ARRAY_SORT_BY(diff->spans, row_key, compare_rows);
}

static long double self_of(const struct place_row *function)
{
    return function ? function->weight.self : 0;
}

/* Spinning is up to the machine. CPU time that only moved from one function to another is no loss, and the
 * kernel's ticks can move it so, when they fall in step with a loop. */
static void doubt_cpu(struct diff *diff, double gain)
{
    struct change *sum = &diff->all_functions.change;
    if (sum->verdict != VERDICT_NOISE && !change_is_confirmed(sum, gain))
        sum->verdict = VERDICT_UNSURE;
    ARRAY_EACH (row, diff->functions) {
        if (row->change.verdict != VERDICT_NOISE && place_spins(row->place))
            row->change.verdict = VERDICT_UNSURE;
        row->gated &= row->change.verdict != VERDICT_MORE || change_is_confirmed(&row->change, gain);
    }
}

static void compare_functions(struct diff *diff)
{
    struct diff_side *old = &diff->sides[OLD], *new = &diff->sides[NEW];
    pairs list = list_pairs(match_functions(old, new), old->functions.count, new->functions.count);
    size_t mattering = 1; /* the sum */
    ARRAY_EACH (pair, list) {
        struct diff_row *row = ARRAY_ADD(diff->functions);
        for (int side = OLD; side <= NEW; side++) {
            if (pair->index[side] == NO_MATCH)
                continue;
            row->functions[side] = &diff->sides[side].functions.items[pair->index[side]];
            row->place = row->functions[side]->place;
        }
        mattering += judge_weight_matters(old, self_of(row->functions[OLD])) ||
                     judge_weight_matters(new, self_of(row->functions[NEW]));
    }
    free(list.items);

    struct judge judge;
    judge_start(&judge, old, new, mattering);
    ARRAY_EACH (row, diff->functions) {
        row->change = judge_weights(&judge, self_of(row->functions[OLD]), self_of(row->functions[NEW]));
        row->gated = row->functions[OLD] && row->functions[NEW];
        if (row->gated && row->change.verdict >= VERDICT_APPEARED) /* it was there, as a caller */
            row->change.verdict = row->change.new > row->change.old ? VERDICT_MORE : VERDICT_LESS;
        row->gated &= row->change.verdict != VERDICT_MORE ||
                      row->change.new - row->change.old > fabsl(old->metric->total) * least_share;
    }
    diff->all_functions = (struct diff_row){judge_all_weights(&judge), .gated = true};
    if (new->metric == new->cpu)
        doubt_cpu(diff, judge_work(&judge));
    ARRAY_SORT_BY(diff->functions, row_key, compare_rows);
}

/* A metric other than CPU time may well be zero. */
static bool is_sampled(const struct diff_side *side)
{
    return side->metric != side->cpu || side->cpu->total != 0 || side->cpu_grain > 0;
}

bool diff_make(struct diff *diff, const struct filter *filter)
{
    read_both(diff, filter);
    if (!recording_has_metric(&diff->sides[OLD].recording, filter->metric) ||
        !recording_has_metric(&diff->sides[NEW].recording, filter->metric))
        return false;
    compare_spans(diff);
    diff->has_samples = is_sampled(&diff->sides[OLD]) && is_sampled(&diff->sides[NEW]);
    if (diff->has_samples)
        compare_functions(diff);
    return true;
}

void diff_free(struct diff *diff)
{
    free(diff->spans.items);
    free(diff->functions.items);
    diff_side_free(&diff->sides[OLD]);
    diff_side_free(&diff->sides[NEW]);
}

bool diff_row_exceeds(const struct diff_row *row, double percent)
{
    struct change sure = row->change;
    sure.new -= fmax(sure.doubtful, 0);
    return row->gated && (sure.verdict == VERDICT_MORE || sure.verdict == VERDICT_APPEARED) &&
           change_percent(&sure) > percent;
}
