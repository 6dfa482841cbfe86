/* Two recordings are one run each, so the noise between runs has to be estimated from inside them.
 *
 * Successive spans are not independent: caches warm up, and other programs come and go. So a row is cut into
 * a few parts, and the noise comes from how the parts' changes disagree. Pairing the parts cancels what both
 * runs do alike, such as a slow first call. Samples are counted, and have a count's variance. */
#include "analysis/diff_noise.h"

#include <math.h>

#include "analysis/diff_stalls.h"

enum { FEWEST_SAMPLES = 6 }; /* fewer cannot pass any limit */

static const double false_alarms = 0.01;
static const double drift = 0.05; /* of a machine's speed between runs, which no single run shows */
static const double few_spans_drift = 0.25;

/* The chance of lying more than `t` from zero: under Student's distribution, which is a finite series for
 * whole degrees of `freedom`, or with 0 under the normal one. */
static double chance_beyond(double t, unsigned freedom)
{
    if (!freedom)
        return erfc(t / M_SQRT2);
    double angle = atan(t / sqrt(freedom)), cosine = cos(angle), term = freedom % 2 ? cosine : 1, sum = 0;
    for (unsigned power = freedom % 2; power < freedom - 1; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return 1 - (freedom % 2 ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum);
}

void judge_start(struct judge *judge, const struct diff_side *old, const struct diff_side *new, size_t rows)
{
    *judge = (struct judge){old, new};
    for (unsigned freedom = 0; freedom < MOST_PARTS; freedom++)
        for (int bit = 20; bit > -20; bit--)
            if (chance_beyond(judge->limits[freedom] + ldexp(1, bit), freedom) >
                false_alarms / (double)MAX(rows, 1))
                judge->limits[freedom] += ldexp(1, bit);
}

bool judge_time_matters(uint64_t time)
{
    return time > TIME_SLICE;
}

bool judge_weight_matters(const struct diff_side *side, long double weight)
{
    return fabsl(weight) > FEWEST_SAMPLES * side->grain;
}

bool metric_is_time(const struct metric *metric)
{
    return text_equal(*metric->unit, TEXT("ns"));
}

double change_percent(const struct change *change)
{
    return change->new == change->old ? 0 : (double)(100 * (change->new - change->old) / fabsl(change->old));
}

double least_time_noise(long double old, long double new)
{
    return drift * (double)fminl(old, new) + TIME_SLICE;
}

/* One delay lengthens all the spans that are open. */
static double least_span_noise(const struct series *old, const struct series *new)
{
    const struct series *longer = new->total > old->total ? new : old;
    double at_once = (double)longer->total / fmax((double)longer->last - (double)longer->first, 1);
    return least_time_noise(old->total, new->total) + fmax(at_once - 1, 0) * TIME_SLICE;
}

static enum verdict direction(const struct change *change)
{
    return fabsl(change->new - change->old) <= change->noise ? VERDICT_NOISE
           : change->new > change->old                       ? VERDICT_MORE
                                                             : VERDICT_LESS;
}

double sampling_noise(const struct judge *judge, long double old, long double new, double grain)
{
    return judge->limits[0] * sqrt((double)(fabsl(old) + fabsl(new)) * grain);
}

bool change_is_confirmed(const struct change *change, double witness)
{
    double difference = (double)(change->new - change->old);
    return difference != 0 && witness / difference >= 0.5;
}

static struct change judge_samples(const struct judge *judge, long double old, long double new, double grain)
{
    struct change change = {old, new, sampling_noise(judge, old, new, grain)};
    if (metric_is_time(judge->new->metric))
        change.noise = fmax(change.noise, least_time_noise(old, new));
    change.verdict = direction(&change);
    if (change.verdict != VERDICT_NOISE && (old == 0 || new == 0))
        change.verdict = old == 0 ? VERDICT_APPEARED : VERDICT_VANISHED;
    return change;
}

/* A row that the coarser sampler missed is as uncertain as that sampler makes it. */
struct change judge_weights(const struct judge *judge, long double old, long double new)
{
    return judge_samples(judge, old, new, fmax(judge->old->grain, judge->new->grain));
}

struct change judge_all_weights(const struct judge *judge)
{
    const struct diff_side *old = judge->old, *new = judge->new;
    return judge_samples(judge, old->metric->total, new->metric->total, fmax(old->sum_grain, new->sum_grain));
}

/* What the total would be if all the spans were like those of one part: by their mean, and, as a logarithm,
 * by their geometric mean, which a few stalls hardly move. */
enum measure { BY_MEAN, BY_LOG };

static double total_by_part(const struct series *series, enum measure measure, size_t part, size_t parts)
{
    uint64_t count = series->durations.count, batches = ((count - 1) >> series->shift) + 1,
             first = part * batches / parts, end = (part + 1) * batches / parts, sum = 0;
    for (uint64_t batch = first; batch < end; batch++)
        sum += measure == BY_MEAN ? series->batches[batch].total : series->batches[batch].logs;
    double mean = (double)sum / (double)(MIN(end << series->shift, count) - (first << series->shift));
    return measure == BY_MEAN ? mean * (double)count : mean / LOG_UNIT + log2((double)count);
}

struct interval {
    double middle, reach;
};

static struct interval compare_parts(const struct judge *judge, const struct series *old,
                                     const struct series *new, enum measure measure, size_t parts)
{
    double changes[MOST_PARTS], mean = 0, squares = 0, count = (double)parts;
    for (size_t part = 0; part < parts; part++) {
        changes[part] = total_by_part(new, measure, part, parts) - total_by_part(old, measure, part, parts);
        mean += changes[part] / count;
    }
    for (size_t part = 0; part < parts; part++)
        squares += (changes[part] - mean) * (changes[part] - mean);
    return (struct interval){mean, judge->limits[parts - 1] * sqrt(squares / (count - 1) / count)};
}

static double noise_of_spans(const struct judge *judge, const struct change *change, const struct series *old,
                             const struct series *new)
{
    size_t parts = MIN(MIN(old->durations.count, new->durations.count), MOST_PARTS);
    if (parts < FEWEST_PARTS)
        return (few_spans_drift - drift) * (double)MIN(old->total, new->total) + TIME_SLICE +
               least_span_noise(old, new);
    double noise = compare_parts(judge, old, new, BY_MEAN, parts).reach, least = least_span_noise(old, new);
    struct interval logs = compare_parts(judge, old, new, BY_LOG, parts);
    double typical = (double)old->total * (exp2(logs.middle) - 1);
    if (fabs(logs.middle) > logs.reach && fabs(typical) > least && change_is_confirmed(change, typical))
        noise = fmin(noise, (double)MIN(old->total, new->total) * (exp2(logs.reach) - 1));
    return fmax(noise, least);
}

struct change judge_spans(const struct judge *judge, struct series *old, struct series *new)
{
    struct change change = {old ? old->total : 0, new ? new->total : 0};
    if (!old || !new) {
        change.noise = few_spans_drift * (double)(change.old + change.new) + 2 * TIME_SLICE;
        change.verdict = old ? VERDICT_VANISHED : VERDICT_APPEARED;
        return change;
    }
    /* CPU time proves a change that lies in one part too, and one that stalls have added to. */
    double cpu_noise = noise_of_cpu(judge, old, new), gain = new->cpu - old->cpu;
    bool by_cpu = fabs(gain) > cpu_noise && (gain > 0) == (change.new > change.old);
    change.noise = noise_of_spans(judge, &change, old, new);
    if (by_cpu)
        change.noise = fmin(change.noise, fmax(cpu_noise, least_span_noise(old, new)));
    change.verdict = direction(&change);
    if (change.verdict == VERDICT_NOISE || !may_be_stall(judge, &change, old, new))
        return change;
    double difference = (double)(change.new - change.old),
           sure = by_cpu ? gain : sleep_change(judge, old, new);
    bool proved = by_cpu || (sure * difference > 0 && fabs(sure) > least_span_noise(old, new));
    change.doubtful = difference - (proved ? sure : 0);
    change.verdict = proved ? change.verdict : VERDICT_UNSURE;
    return change;
}

void task_sum_add(struct task_sum *sum, const struct change *row, uint64_t old_self, uint64_t new_self)
{
    sum->change.old += old_self;
    sum->change.new += new_self;
    /* The noise of a row is of its total, and no more than the row itself. */
    double size = (double)fmaxl(row->old, row->new), own = (double)MAX(old_self, new_self),
           noise = size > 0 ? own * fmin(row->noise / size, 1) : 0;
    sum->variance += noise * noise;
    if (row->verdict > VERDICT_UNSURE)
        sum->confirmed += ((double)new_self - (double)old_self) *
                          (row->doubtful != 0 ? 1 - row->doubtful / (double)(row->new - row->old) : 1);
}

struct change judge_task_sum(const struct task_sum *sum)
{
    struct change change = sum->change;
    change.noise = fmax(sqrt(sum->variance), least_time_noise(change.old, change.new));
    change.verdict = direction(&change);
    if (change.verdict != VERDICT_NOISE && !change_is_confirmed(&change, sum->confirmed))
        change.verdict = VERDICT_UNSURE;
    return change;
}
