/* Two recordings are one run each, so the noise between runs has to be estimated from inside them.
 *
 * Successive spans are not independent: caches warm up, and other programs come and go. So a row is cut into
 * a few parts, and the noise comes from how the parts' changes disagree. Pairing the parts cancels what both
 * runs do alike, such as a slow first call. Samples are counted, and have a count's variance. */
#include "analysis/diff_noise.h"

#include <math.h>

enum {
    FEWEST_PARTS = 5,
    LEAST_TIME = MILLISECOND,
    FEW_SPANS_TIME = 10 * MILLISECOND, /* a few time slices */
    FEWEST_SAMPLES = 6,                /* less cannot pass any limit */
};

static const double false_alarms = 0.01;
static const double drift = 0.05; /* of a machine's speed between runs, which no single run shows */
static const double few_spans_drift = 0.25;
static const double idle_share = 0.1; /* a span with less CPU time than this is not waiting for a core */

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
    return time > LEAST_TIME;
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

static double least_time_noise(long double old, long double new)
{
    return fmax(drift * (double)fminl(old, new), LEAST_TIME);
}

static enum verdict direction(const struct change *change)
{
    return fabsl(change->new - change->old) <= change->noise ? VERDICT_NOISE
           : change->new > change->old                       ? VERDICT_MORE
                                                             : VERDICT_LESS;
}

static double sampling_noise(const struct judge *judge, long double old, double old_grain, long double new,
                             double new_grain)
{
    return judge->limits[0] * sqrt((double)fabsl(old) * old_grain + (double)fabsl(new) * new_grain);
}

struct change judge_weights(const struct judge *judge, long double old, long double new)
{
    /* A row that the coarser sampler missed is as uncertain as that sampler makes it. */
    double grain = fmax(judge->old->grain, judge->new->grain);
    struct change change = {old, new, sampling_noise(judge, old, grain, new, grain)};
    if (metric_is_time(judge->new->metric))
        change.noise = fmax(change.noise, least_time_noise(old, new));
    change.verdict = direction(&change);
    if (change.verdict != VERDICT_NOISE && (old == 0 || new == 0))
        change.verdict = old == 0 ? VERDICT_APPEARED : VERDICT_VANISHED;
    return change;
}

/* What the total would be if all the spans were like those of one part. */
static double total_by_part(const struct series *series, size_t part, size_t parts)
{
    uint64_t count = series->durations.count, batches = ((count - 1) >> series->shift) + 1,
             first = part * batches / parts, end = (part + 1) * batches / parts, sum = 0;
    for (uint64_t batch = first; batch < end; batch++)
        sum += series->batches[batch];
    return (double)sum * (double)count /
           (double)(MIN(end << series->shift, count) - (first << series->shift));
}

static double noise_of_parts(const struct judge *judge, const struct series *old, const struct series *new,
                             size_t parts)
{
    double changes[MOST_PARTS], mean = 0, squares = 0, count = (double)parts;
    for (size_t part = 0; part < parts; part++)
        mean += (changes[part] = total_by_part(new, part, parts) - total_by_part(old, part, parts)) / count;
    for (size_t part = 0; part < parts; part++)
        squares += (changes[part] - mean) * (changes[part] - mean);
    return judge->limits[parts - 1] * sqrt(squares / (count - 1) / count);
}

/* The change of the total that the count and the quick spans predict. A stall leaves those alone. */
static double change_of_quick_spans(struct series *old, struct series *new)
{
    double before = (double)old->durations.count * (double)MAX(durations_percentile(&old->durations, 25), 1),
           after = (double)new->durations.count *(double)MAX(durations_percentile(&new->durations, 25), 1);
    return (double)old->total * (after / before - 1);
}

static bool confirms(double witness, const struct change *change)
{
    return witness / (double)(change->new - change->old) >= 0.5;
}

/* A few spans are believed if CPU time changed with them, or if there was too little of it to be kept from a
 * core. Spans that have little of their own may be waiting for other threads. */
static bool few_spans_are_confirmed(const struct judge *judge, const struct series *old,
                                    const struct series *new, const struct change *change)
{
    double little = idle_share * (double)MAX(old->total, new->total), before = old->cpu, after = new->cpu;
    if (fmax(before, after) < little) {
        before = (double)judge->old->cpu->total;
        after = (double)judge->new->cpu->total;
    }
    return fmax(before, after) < little || confirms(after - before, change);
}

struct change judge_spans(const struct judge *judge, struct series *old, struct series *new)
{
    struct change change = {old ? old->total : 0, new ? new->total : 0};
    size_t parts = old && new ? MIN(MIN(old->durations.count, new->durations.count), MOST_PARTS) : 0;
    double few_spans_noise =
        fmax(few_spans_drift * (double)(parts ? fminl(change.old, change.new) : change.old + change.new),
             FEW_SPANS_TIME);
    change.noise = parts < FEWEST_PARTS ? few_spans_noise
                                        : fmax(noise_of_parts(judge, old, new, parts),
                                               least_time_noise(change.old, change.new));
    if (!old || !new) {
        change.verdict = old ? VERDICT_VANISHED : VERDICT_APPEARED;
        return change;
    }
    /* CPU time also shows a change that lies in one part. */
    bool sampled = judge->old->cpu->total != 0 && judge->new->cpu->total != 0,
         by_cpu = sampled &&change.new != change.old &&confirms(new->cpu - old->cpu, &change);
    double grain = fmax(judge->old->cpu_grain, judge->new->cpu_grain),
           cpu_noise = fmax(sampling_noise(judge, old->cpu, grain, new->cpu, grain),
                            least_time_noise(change.old, change.new));
    if (by_cpu && fabs(new->cpu - old->cpu) > cpu_noise)
        change.noise = fmin(change.noise, cpu_noise);
    change.verdict = direction(&change);
    if (change.verdict != VERDICT_NOISE && !by_cpu &&
        !(parts < FEWEST_PARTS ? few_spans_are_confirmed(judge, old, new, &change)
                               : confirms(change_of_quick_spans(old, new), &change)))
        change.verdict = VERDICT_UNSURE;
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
        sum->confirmed += (double)new_self - (double)old_self;
}

struct change judge_task_sum(const struct task_sum *sum)
{
    struct change change = sum->change;
    change.noise = fmax(sqrt(sum->variance), least_time_noise(change.old, change.new));
    change.verdict = direction(&change);
    if (change.verdict != VERDICT_NOISE && !confirms(sum->confirmed, &change))
        change.verdict = VERDICT_UNSURE;
    return change;
}
