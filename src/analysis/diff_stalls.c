/* Waiting for a core makes a span longer just as waiting for a lock does, and a recording does not say which
 * it was. So a change is believed only if some measure that a busy machine leaves alone shows it too. */
#include "analysis/diff_stalls.h"

#include <math.h>

#include "reader/preemptions.h"

enum {
    SHORT_SPAN = TIME_SLICE / 2, /* many of these end within their slice, however busy the machine */
    PREEMPTION = 4 * TIME_SLICE, /* a few other programs take their turns */
};

static const double idle_share = 0.1; /* a span with less CPU time than this is not waiting for a core */
static const double spin_doubt = 0.25;
static const double regular_spread = 1.05;

static double quartile(struct series *series, unsigned which)
{
    return (double)MAX(durations_percentile(&series->durations, 25 * which), 1);
}

/* What the total is if each span is like the quick ones, which stalls leave alone. */
static double quick_total(struct series *series, bool quickest)
{
    return (double)series->durations.count * (quickest ? (double)series->durations.min : quartile(series, 1));
}

static double quick_change(struct series *old, struct series *new, bool quickest)
{
    double before = quick_total(old, quickest), after = quick_total(new, quickest);
    return fabs(after - before) > least_time_noise(before, after) ? after - before : 0;
}

/* Of the faster run, since any CPU time is little beside spans that were stalled long enough. */
static double little_cpu(const struct series *old, const struct series *new)
{
    return idle_share * (double)MIN(old->total, new->total);
}

/* Spans that only wait for other threads are not all alike, and the program has the CPU time that they waited
 * for. */
static bool spans_sleep(const struct diff_side *side, struct series *slower, const struct series *faster)
{
    double cpu = slower->cpu + (double)side->cpu->unsampled;
    return side->cpu_grain > 0 && cpu < little_cpu(slower, faster) &&
           cpu < (double)slower->durations.count * SHORT_SPAN &&
           (quartile(slower, 3) < regular_spread * quartile(slower, 1) ||
            2 * side->cpu->total < faster->total);
}

/* A preemption lasts the longer, the more programs wait. But then the run is preempted all the time. */
static bool was_left_alone(const struct diff_side *side, const struct change *change)
{
    double lost = (double)side->preemptions * PREEMPTION;
    long double running = side->cpu_grain > 0 ? side->cpu->total : fminl(change->old, change->new);
    return lost <= fminl(fabsl(change->new - change->old) / 2, running);
}

static double cpu_grain(const struct judge *judge)
{
    return fmax(judge->old->cpu_grain, judge->new->cpu_grain);
}

static double beyond(double amount, double noise)
{
    return copysign(fmax(fabs(amount) - noise, 0), amount);
}

/* All CPU time is measured exactly, so only the share that spun is in doubt. Threads that take turns on a
 * core fall in step with the kernel's ticks, which then see far more or less of it than chance would, or
 * nothing of those threads at all. */
double judge_work(const struct judge *judge)
{
    const struct diff_side *old = judge->old, *new = judge->new;
    double before = (double)old->cpu->total - old->working_cpu,
           after = (double)new->cpu->total - new->working_cpu, gain = new->working_cpu - old->working_cpu,
           grain = cpu_grain(judge);
    if (before + after < 1)
        return gain;
    return beyond(gain, sampling_noise(judge, before, fmax(after, grain - before), grain) +
                            spin_doubt * fmin(before, after) +
                            (double)fabsl(new->cpu->unsampled - old->cpu->unsampled));
}

/* In the same way the ticks may miss up to one sample's worth of every span. And what one run has more of as
 * unsampled may have been theirs. */
static double cpu_missed(const struct judge *judge, struct series *old, struct series *new)
{
    bool grew = old->cpu < new->cpu;
    struct series *less = grew ? old : new;
    double unsampled = (double)(judge->old->cpu->unsampled - judge->new->cpu->unsampled);
    return fmax((double)less->durations.count * fmin(quartile(less, 1), cpu_grain(judge)),
                grew ? unsampled : -unsampled);
}

/* A program that hardly runs waits for a core only when it wakes, and the few times that it is preempted. */
static double idle_change(const struct diff_side *side, const struct change *change,
                          const struct series *slower)
{
    double preemptions = fmin((double)side->preemptions, (double)side->cpu->total / MILLISECOND);
    return beyond((double)(change->new - change->old),
                  ((double)slower->durations.count + preemptions) * PREEMPTION);
}

/* Spans with little CPU time of their own may have waited for other threads, so for them all of it counts. */
static double cpu_change(const struct judge *judge, struct series *old, struct series *new)
{
    if (fmax(old->cpu, new->cpu) < little_cpu(old, new))
        return beyond(judge_work(judge), least_time_noise(judge->old->working_cpu, judge->new->working_cpu));
    /* Samples come at a steady pace, so a long span has at most one too many or too few. */
    double grain = cpu_grain(judge),
           doubtful =
               fmin(old->cpu + new->cpu, grain * (double)(old->durations.count + new->durations.count));
    return beyond(new->cpu - old->cpu, 2 * sqrt(doubtful * grain) + cpu_missed(judge, old, new));
}

static uint64_t fewer_spans(const struct series *old, const struct series *new)
{
    return MIN(old->durations.count, new->durations.count);
}

/* A busy machine wakes them late, but the quickest by less than a slice. */
double sleep_change(const struct judge *judge, struct series *old, struct series *new)
{
    bool sleep =
        new->total > old->total ? spans_sleep(judge->new, new, old) : spans_sleep(judge->old, old, new);
    return sleep && fewer_spans(old, new) >= FEWEST_PARTS
               ? beyond(quick_change(old, new, true), (double)fewer_spans(old, new) * TIME_SLICE)
               : 0;
}

/* It spares a quarter of short spans, unless there were preemptions for most of them. */
static double short_change(const struct diff_side *side, struct series *old, struct series *new)
{
    struct series *slower = new->total > old->total ? new : old;
    bool most = side->preemptions != PREEMPTIONS_UNKNOWN && 2 * side->preemptions > slower->durations.count;
    return fewer_spans(old, new) >= FEWEST_PARTS && quartile(slower, 1) < SHORT_SPAN
               ? quick_change(old, new, most)
               : 0;
}

/* A program that hardly runs is seldom preempted even on a busy machine, which shows only in its waking late.
 */
static bool may_wake_late(const struct change *change, struct series *old, struct series *new)
{
    double late = (double)MAX(old->durations.count, new->durations.count) * TIME_SLICE;
    return !change_is_confirmed(change, quick_change(old, new, true)) &&
           !change_is_confirmed(change, beyond((double)(change->new - change->old), late));
}

bool may_be_stall(const struct judge *judge, const struct change *change, struct series *old,
                  struct series *new)
{
    bool grew = new->total > old->total, sampled = judge->old->cpu_grain > 0 && judge->new->cpu_grain > 0,
         idle = sampled && fmaxl(judge->old->cpu->total, judge->new->cpu->total) < little_cpu(old, new);
    const struct diff_side *slower = grew ? judge->new : judge->old;
    if ((was_left_alone(slower, change) && !(idle && may_wake_late(change, old, new))) ||
        change_is_confirmed(change, short_change(slower, old, new)) ||
        change_is_confirmed(change, sleep_change(judge, old, new)))
        return false;
    if (!sampled)
        return slower->preemptions != PREEMPTIONS_UNKNOWN ||
               !change_is_confirmed(change, quick_change(old, new, false));
    return !change_is_confirmed(change, idle ? idle_change(slower, change, grew ? new : old)
                                             : cpu_change(judge, old, new));
}

double noise_of_cpu(const struct judge *judge, struct series *old, struct series *new)
{
    if (judge->old->cpu_grain == 0 || judge->new->cpu_grain == 0 || old->cpu == new->cpu)
        return INFINITY;
    return fmax(sampling_noise(judge, old->cpu, new->cpu, cpu_grain(judge)) + cpu_missed(judge, old, new),
                least_time_noise(old->cpu, new->cpu));
}
