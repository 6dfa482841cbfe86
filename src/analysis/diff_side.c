#include "analysis/diff_side.h"

#include <math.h>
#include <unistd.h>

#include "analysis/activity.h"
#include "reader/heap.h"
#include "reader/preemptions.h"

enum { BATCH_LIMIT = 32 };

struct unnamed_wait {
    const struct text *key; /* the object's type */
    const struct label *label;
};

/* The weights of the samples at one call. */
struct spread {
    uint32_t key;
    double count, mean, squares, size;
};

static void take_process(void *context, const struct process *process)
{
    ((struct diff_side *)context)->running |= process->live;
}

/* An address is another in each run, so the waits on objects without names are one row for each type. */
static NOINLINE const struct label *wait_label(struct diff_side *side, const struct label *label)
{
    if (label->tracepoint || strncmp(label->name->data, "0x", 2) != 0)
        return label;
    struct unnamed_wait *known = map_get(&side->unnamed_waits, &label->domain);
    if (!known->label) {
        struct label *shared = pool_get(&side->recording.pool, sizeof *shared);
        *shared = *label;
        shared->name = pool_intern(&side->recording.pool, TEXT("[unnamed]"));
        known->label = shared;
    }
    return known->label;
}

/* The bits of a float are its logarithm, joined by straight lines between the powers of two. */
static ALWAYS_INLINE uint64_t rough_log(uint64_t duration)
{
    float value = (float)(int64_t)(duration | 1);
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Up to BATCH_LIMIT the array doubles, and after that the batches do. */
static NOINLINE void grow_batches(struct series *series)
{
    uint64_t count = series->durations.count;
    if (count < BATCH_LIMIT) {
        series->batches = memory_resize(series->batches, 2 * count, sizeof *series->batches);
        if (count == 1)
            series->batches[0] = (struct batch){series->total, rough_log(series->durations.max)};
    } else {
        for (size_t i = 0; i < BATCH_LIMIT / 2; i++) {
            const struct batch *pair = &series->batches[2 * i];
            series->batches[i] = (struct batch){pair[0].total + pair[1].total, pair[0].logs + pair[1].logs};
        }
        series->shift++;
    }
    memset(series->batches + (count >> series->shift), 0, (count >> series->shift) * sizeof *series->batches);
}

static void take_span(void *context, const struct span *span, const struct track *)
{
    struct diff_side *side = context;
    const struct label *label = span->label;
    if (unlikely(span->kind >= KIND_WAIT)) {
        if (span->kind == KIND_HOLD)
            return;
        label = wait_label(side, label);
    }
    if (unlikely(label->index >= side->spans.count))
        ARRAY_REACH(side->spans, label->index + 1);
    struct series *series = &side->spans.items[label->index];
    uint64_t duration = span_duration(span), counted = span->recursive ? 0 : duration,
             count = series->durations.count;
    if (likely(count)) {
        if (unlikely((count & (count - 1)) == 0))
            grow_batches(series);
        struct batch *batch = &series->batches[count >> series->shift];
        batch->total += counted;
        batch->logs += rough_log(duration);
    }
    series->label = label;
    series->first = count ? MIN(series->first, span->begin) : span->begin;
    series->last = count ? MAX(series->last, span->end) : span->end;
    series->total += counted;
    series->self += span_self(span);
    side->unfinished += span->unfinished;
    durations_add(&series->durations, duration);
}

static void take_sample(void *context, const struct sample *sample, const struct track *)
{
    struct diff_side *side = context;
    profile_take(&side->profile, sample);
    /* Samples off the timeline are sums already, and CPU time has a grain of its own. */
    if (!sample->metric->index || sample->flags & SAMPLE_OFF_TIMELINE ||
        !metric_is(sample->metric, side->filter->metric))
        return;
    struct spread *spread = map_get(&side->spreads, &sample->call);
    double weight = (double)sample->weight, step = weight - spread->mean;
    spread->mean += step / ++spread->count;
    spread->squares += step * (weight - spread->mean);
    spread->size += fabs(weight);
}

/* A program's own metric is as uncertain as its weights vary between samples at the same call. */
static double grain_of_spreads(const struct diff_side *side)
{
    double variance = 0, size = 0;
    MAP_EACH (struct spread, spread, &side->spreads) {
        variance += spread->count > 1 ? spread->squares * spread->count / (spread->count - 1) : 0;
        size += spread->count > 1 ? spread->size : 0;
    }
    return size > 0 ? variance / size : 0;
}

static double asked_grain(const struct diff_side *side)
{
    uint64_t rate = side->recording.sampling->rate;
    return rate ? SECOND / (double)rate : 0;
}

static double grain_of_cpu(const struct diff_side *side)
{
    double mean =
        side->cpu->count ? (double)(side->cpu->total - side->cpu->unsampled) / (double)side->cpu->count : 0;
    return fmax(mean, asked_grain(side));
}

bool place_spins(const struct place *place)
{
    enum activity activity = activity_of(place);
    if (activity == IN_MPI || activity == SCHEDULING)
        return true;
    return strstr(place->function->data, "sched_yield") || strstr(place->function->data, "pthread_spin_lock");
}

static double working_time(const place_rows *functions)
{
    long double time = 0;
    ARRAY_EACH (function, *functions)
        time += place_spins(function->place) ? 0 : function->weight.self;
    return (double)time;
}

static void add_cpu(struct diff_side *side)
{
    task_codes tasks = context_tasks(&side->context, &side->recording);
    ARRAY_EACH (task, tasks)
        if (task->label->index < side->spans.count)
            side->spans.items[task->label->index].cpu = working_time(&task->functions);
    task_codes_free(&tasks);
    side->working_cpu = working_time(&side->functions);
}

static void finish_samples(struct diff_side *side)
{
    profile_finish(&side->profile);
    side->metric = side->profile.metric;
    side->cpu = sampling_metric(side->recording.sampling, nullptr);
    side->grain = side->cpu_grain = grain_of_cpu(side);
    /* The threads' clocks give all CPU time, however few samples a busy machine let through. */
    side->sum_grain = filter_is_set(side->filter) || asked_grain(side) == 0 ? side->grain : asked_grain(side);
    context_make_of(&side->context, &side->profile, side->cpu, false);
    side->functions = context_flat(&side->context);
    if (side->functions.count)
        add_cpu(side);
    if (!side->metric || side->metric == side->cpu)
        return;
    free(side->functions.items);
    context_free(&side->context);
    context_make(&side->context, &side->profile, false);
    side->functions = context_flat(&side->context);
    side->grain = side->metric->grain + grain_of_spreads(side);
    /* Who comes first to a page depends on where blocks fall. */
    if (metric_is(side->metric, heap_metric_names[OF_TOUCHED]))
        side->grain = fmax(side->grain, (double)sysconf(_SC_PAGESIZE));
    side->sum_grain = side->grain;
}

void diff_side_read(struct diff_side *side)
{
    const struct filter *filter = side->filter;
    side->preemptions = preemptions_load(side->recording.folder);
    side->unnamed_waits = MAP_OF(struct unnamed_wait);
    side->spreads = MAP_OF(struct spread);
    profile_start(&side->profile, &side->recording, filter);
    recording_read(
        &side->recording, filter,
        &(struct visitor){side, .process_begin = take_process, .end = take_span, .sample = take_sample});
    finish_samples(side);
    size_t kept = 0;
    ARRAY_EACH (series, side->spans)
        if (series->label)
            side->spans.items[kept++] = *series;
    side->spans.count = kept;
}

void diff_side_free(struct diff_side *side)
{
    ARRAY_EACH (series, side->spans) {
        durations_free(&series->durations);
        free(series->batches);
    }
    free(side->spans.items);
    free(side->functions.items);
    context_free(&side->context);
    profile_free(&side->profile);
    map_clear(&side->unnamed_waits);
    map_clear(&side->spreads);
}
