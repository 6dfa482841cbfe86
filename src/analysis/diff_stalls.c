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

/* Whether the count and the quick spans changed as the total did. A few stalls leave them alone. */
static bool quick_spans_confirm(const struct change *change, struct series *old, struct series *new)
{
    double before = quartile(old, 1) * (double)old->durations.count,
           after = quartile(new, 1) * (double)new->durations.count;
    return change_is_confirmed(change, after - before);
}

/* Of the faster run, since any CPU time is little beside spans that were stalled long enough. */
static double little_cpu(const struct series *old, const struct series *new)
{
    return idle_share * (double)MIN(old->total, new->total);
}

/* A busy machine stretches all long spans, unless they sleep. Those that only wait for other threads are not
 * all alike, and the program has the CPU time that they waited for. */
static bool quick_spans_are_immune(const struct diff_side *side, struct series *old, struct series *new)
{
    struct series *slower = new->total > old->total ? new : old;
    bool sleeps = side->cpu_grain > 0 && slower->cpu < little_cpu(old, new) &&
                  (quartile(slower, 3) < regular_spread * quartile(slower, 1) ||
                   2 * side->cpu->total < MIN(old->total, new->total));
    return sleeps || quartile(slower, 1) < SHORT_SPAN;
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
 * core fall in step with the kernel's ticks, which then see far more or less of it than chance would. */
double judge_work(const struct judge *judge)
{
    const struct diff_side *old = judge->old, *new = judge->new;
    double before = (double)old->cpu->total - old->working_cpu,
           after = (double)new->cpu->total - new->working_cpu;
    return beyond(new->working_cpu - old->working_cpu,
                  sampling_noise(judge, before, after, cpu_grain(judge)) + spin_doubt * fmin(before, after));
}

/* In the same way the ticks may miss up to one sample's worth of every span. */
static double cpu_missed(const struct judge *judge, struct series *old, struct series *new)
{
    struct series *less = old->cpu < new->cpu ? old : new;
    return (double)less->durations.count * fmin(quartile(less, 1), cpu_grain(judge));
}

/* Spans with little CPU time of their own may have waited for other threads, so for them all of it counts. */
static bool cpu_confirms_or_is_idle(const struct judge *judge, const struct change *change,
                                    struct series *old, struct series *new)
{
    double little = little_cpu(old, new), grain = cpu_grain(judge);
    if (fmax(old->cpu, new->cpu) < little)
        return fmaxl(judge->old->cpu->total, judge->new->cpu->total) < little ||
               change_is_confirmed(
                   change, beyond(judge_work(judge),
                                  least_time_noise(judge->old->working_cpu, judge->new->working_cpu)));
    /* Samples come at a steady pace, so a long span has at most one too many or too few. */
    double doubtful =
        fmin(old->cpu + new->cpu, grain * (double)(old->durations.count + new->durations.count));
    return change_is_confirmed(
        change, beyond(new->cpu - old->cpu, 2 * sqrt(doubtful * grain) + cpu_missed(judge, old, new)));
}

bool may_be_stall(const struct judge *judge, const struct change *change, struct series *old,
                  struct series *new)
{
    const struct diff_side *slower = new->total > old->total ? judge->new : judge->old;
    bool many = MIN(old->durations.count, new->durations.count) >= FEWEST_PARTS,
         sampled = judge->old->cpu_grain > 0 && judge->new->cpu_grain > 0;
    if (was_left_alone(slower, change) ||
        (many && quick_spans_are_immune(slower, old, new) && quick_spans_confirm(change, old, new)))
        return false;
    if (sampled)
        return !cpu_confirms_or_is_idle(judge, change, old, new);
    return slower->preemptions != PREEMPTIONS_UNKNOWN || !quick_spans_confirm(change, old, new);
}

double noise_of_cpu(const struct judge *judge, struct series *old, struct series *new)
{
    if (judge->old->cpu_grain == 0 || judge->new->cpu_grain == 0 || old->cpu == new->cpu)
        return INFINITY;
    return fmax(sampling_noise(judge, old->cpu, new->cpu, cpu_grain(judge)) + cpu_missed(judge, old, new),
                least_time_noise(old->cpu, new->cpu));
}
