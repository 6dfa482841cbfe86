#include "analysis/overview.h"

#include <math.h>

#include "reader/calls.h"

enum { MOST_BINNED = 256, KEPT_LANES = 32, IDLE_RATIO = 1000, PENDING_SHARES = 64, MOST_SERIES = 64 };

#define NO_BAND ((struct band){INFINITY, -INFINITY})

struct known_series {
    struct series_key key;
    struct series *series;
};

static void give_bins(struct lane *lane)
{
    lane->bins = memory_get(OVERVIEW_BINS * sizeof *lane->bins);
    lane->pending = memory_get(PENDING_SHARES * sizeof *lane->pending);
}

static void free_bins(struct lane *lane)
{
    free(lane->bins);
    free(lane->pending);
    lane->bins = nullptr;
    lane->pending = nullptr;
}

/* A label that finds no place takes that of the smallest share, if its own is larger. */
static void add_share(struct bin *bin, const struct label *label, uint64_t time)
{
    struct task_share *least = bin->shares;
    for (struct task_share *share = bin->shares; share < bin->shares + BIN_SHARES; share++) {
        if (share->label == label) {
            share->time += time;
            return;
        }
        least = share->time < least->time ? share : least;
    }
    if (time > least->time)
        *least = (struct task_share){label, time};
}

static void settle_share(struct lane *lane, struct task_share *share)
{
    if (share->time)
        add_share(&lane->bins[lane->pending_bin], share->label, share->time);
    share->time = 0;
}

static NOINLINE void settle(struct lane *lane)
{
    for (size_t i = 0; i < PENDING_SHARES; i++)
        settle_share(lane, &lane->pending[i]);
}

static void add_bin(struct bin *into, const struct bin *from)
{
    into->busy += from->busy;
    into->waiting += from->waiting;
    into->stacked_waiting += from->stacked_waiting;
    into->cpu += from->cpu;
    for (size_t i = 0; from->busy && i < BIN_SHARES; i++)
        add_share(into, from->shares[i].label, from->shares[i].time);
}

static struct band joined(struct band a, struct band b)
{
    return (struct band){MIN(a.low, b.low), MAX(a.high, b.high)};
}

/* Where a bin goes when the bins become 2 to the power `steps` times as wide. */
static size_t wider_bin(size_t bin, unsigned steps)
{
    return (size_t)((uint64_t)bin >> steps);
}

static void widen_lane(struct lane *lane, unsigned steps)
{
    settle(lane);
    for (size_t i = 1; i < OVERVIEW_BINS; i++) {
        add_bin(&lane->bins[wider_bin(i, steps)], &lane->bins[i]);
        lane->bins[i] = (struct bin){};
    }
}

static void widen_series(struct series *series, unsigned steps)
{
    for (size_t i = 1; i < OVERVIEW_BINS; i++) {
        size_t to = wider_bin(i, steps);
        if (series->bands[i].low <= series->bands[i].high)
            series->last[to] = series->last[i];
        series->all[to] = joined(series->all[to], series->all[i]);
        series->bands[to] = joined(series->bands[to], series->bands[i]);
        series->all[i] = series->bands[i] = NO_BAND;
    }
}

/* Makes the bins wide enough to hold `time`. */
static NOINLINE void widen(struct overview *overview, uint64_t time)
{
    unsigned steps = 0;
    while (time >> (overview->shift + steps) >= OVERVIEW_BINS)
        steps++;
    overview->shift += steps;
    widen_lane(&overview->others, steps);
    ARRAY_EACH (lane, overview->binned)
        widen_lane(*lane, steps);
    ARRAY_EACH (series, overview->series)
        widen_series(*series, steps);
}

static ALWAYS_INLINE uint64_t since_origin(const struct overview *overview, int64_t time)
{
    return time > overview->origin ? (uint64_t)(time - overview->origin) : 0;
}

/* The time from the origin, which then has a bin. */
static ALWAYS_INLINE uint64_t reach(struct overview *overview, int64_t time)
{
    uint64_t since = since_origin(overview, time);
    if (unlikely(since >> overview->shift >= OVERVIEW_BINS))
        widen(overview, since);
    overview->process_end = MAX(overview->process_end, since);
    return since;
}

static uint64_t weight_of(const struct lane *lane)
{
    return lane->busy + lane->waiting + lane->cpu;
}

static int compare_lanes(const void *left, const void *right)
{
    return ORDER(weight_of(*(struct lane *const *)right), weight_of(*(struct lane *const *)left));
}

static void fold(struct overview *overview, size_t kept)
{
    ARRAY_SORT(overview->binned, compare_lanes);
    while (overview->binned.count > kept) {
        struct lane *lane = overview->binned.items[--overview->binned.count];
        settle(lane);
        for (size_t i = 0; i < OVERVIEW_BINS; i++)
            add_bin(&overview->others.bins[i], &lane->bins[i]);
        free_bins(lane);
        lane->folded_weight = weight_of(lane);
    }
}

static NOINLINE struct lane *new_lane(struct overview *overview, const struct track *track)
{
    struct lane *lane = *ARRAY_ADD(overview->lanes) = memory_get(sizeof *lane);
    lane->process = overview->process;
    lane->track = *track;
    return ARRAY_REACH(overview->tracks, (size_t)track->index + 1)[track->index] = lane;
}

static ALWAYS_INLINE struct lane *lane_of(struct overview *overview, const struct track *track)
{
    struct lane *lane =
        track->index < overview->tracks.count ? overview->tracks.items[track->index] : nullptr;
    return likely(lane) ? lane : new_lane(overview, track);
}

static void bin_lane(struct overview *overview, struct lane *lane)
{
    if (overview->binned.count == MOST_BINNED)
        fold(overview, MOST_BINNED / 2);
    *ARRAY_ADD(overview->binned) = lane;
    give_bins(lane);
}

/* A thread that lost its bins gets new ones once its weight has doubled, so never often. */
static NOINLINE struct lane *find_bins(struct overview *overview, struct lane *lane)
{
    if (weight_of(lane) <= 2 * lane->folded_weight)
        return &overview->others;
    bin_lane(overview, lane);
    return lane;
}

/* The lane itself, or that of the others. */
static ALWAYS_INLINE struct lane *binned_lane(struct overview *overview, struct lane *lane)
{
    return likely(lane->bins) ? lane : find_bins(overview, lane);
}

static uint64_t overlap(const struct overview *overview, uint64_t bin, uint64_t begin, uint64_t end)
{
    return MIN(end, (bin + 1) << overview->shift) - MAX(begin, bin << overview->shift);
}

/* The part of a bin that a task may have had to itself. The tasks inside it have ended, and are counted. */
static uint64_t room_in(const struct overview *overview, const struct bin *bins, uint64_t bin, uint64_t begin,
                        uint64_t end)
{
    uint64_t width = 1ULL << overview->shift,
             taken = bins == overview->others.bins ? 0 : bins[bin].busy + bins[bin].stacked_waiting;
    return MIN(overlap(overview, bin, begin, end), width - MIN(taken, width));
}

static NOINLINE void spread_task(const struct overview *overview, struct bin *bins, const struct label *label,
                                 uint64_t begin, uint64_t end, uint64_t self)
{
    uint64_t first = begin >> overview->shift, last = end >> overview->shift, room = 0;
    for (uint64_t bin = first; bin <= last; bin++)
        room += room_in(overview, bins, bin, begin, end);
    for (uint64_t bin = first; bin <= last && self; bin++) {
        uint64_t here = room_in(overview, bins, bin, begin, end);
        if (!here && room)
            continue;
        uint64_t part = here < room ? (uint64_t)((unsigned __int128)self * here / room) : self;
        bins[bin].busy += part;
        if (part)
            add_share(&bins[bin], label, part);
        self -= part;
        room -= here;
    }
}

static NOINLINE void take_wait(struct overview *overview, struct lane *lane, uint64_t begin, uint64_t end,
                               bool stacked)
{
    lane->waiting += end - begin;
    struct bin *bins = binned_lane(overview, lane)->bins;
    for (uint64_t bin = begin >> overview->shift; bin <= end >> overview->shift; bin++) {
        uint64_t time = overlap(overview, bin, begin, end);
        bins[bin].waiting += time;
        bins[bin].stacked_waiting += stacked ? time : 0;
    }
}

static void take_span(void *context, const struct span *span, const struct track *track)
{
    struct overview *overview = context;
    uint64_t end = reach(overview, span->end), begin = MIN(since_origin(overview, span->begin), end);
    bool stacked = span->kind == KIND_TASK;
    if (unlikely(span->label->kind != KIND_TASK)) {
        bool in_wait = stacked && span->in_wait, wait = span->label->kind == KIND_WAIT;
        if (wait && track && !in_wait)
            take_wait(overview, lane_of(overview, track), begin, end, stacked);
        if (wait || in_wait || !stacked)
            return;
    }
    uint64_t self = span_self(span);
    struct lane *lane = lane_of(overview, track);
    lane->busy += self;
    lane = binned_lane(overview, lane);
    uint64_t bin = end >> overview->shift;
    if (unlikely(begin >> overview->shift != bin)) {
        spread_task(overview, lane->bins, span->label, begin, end, self);
        return;
    }
    struct task_share *share = &lane->pending[span->label->index % PENDING_SHARES];
    if (unlikely(bin != lane->pending_bin))
        settle(lane);
    else if (unlikely(share->label != span->label))
        settle_share(lane, share);
    lane->pending_bin = bin;
    lane->bins[bin].busy += self;
    *share = (struct task_share){span->label, share->time + self};
}

/* A sample of CPU time stands for the time that led up to it. */
static void take_sample(void *context, const struct sample *sample, const struct track *track)
{
    struct overview *overview = context;
    uint64_t end = reach(overview, sample->time);
    if (!track || sample->metric->index || sample->weight <= 0)
        return;
    uint64_t cpu = (uint64_t)MIN(sample->weight, INT64_MAX), begin = end - MIN(end, cpu);
    struct lane *lane = lane_of(overview, track);
    lane->cpu += cpu;
    struct bin *bins = binned_lane(overview, lane)->bins;
    for (uint64_t bin = begin >> overview->shift; bin <= end >> overview->shift; bin++)
        bins[bin].cpu += overlap(overview, bin, begin, end);
}

/* NULL for those that come after MOST_SERIES others. */
static struct series *series_of(struct overview *overview, const struct series_key *key)
{
    struct known_series *known = map_find(&overview->known_series, key);
    if (known || overview->series.count == MOST_SERIES)
        return known ? known->series : nullptr;
    struct series *series = *ARRAY_ADD(overview->series) = memory_get(sizeof *series);
    series->key = *key;
    for (size_t i = 0; i < OVERVIEW_BINS; i++)
        series->all[i] = series->bands[i] = NO_BAND;
    known = map_get(&overview->known_series, key);
    return known->series = series;
}

static void take_entry(void *context, const struct entry *entry, const struct track *)
{
    struct overview *overview = context;
    const struct event *event = entry->event;
    uint64_t time = reach(overview, entry->time), bin = time >> overview->shift;
    if (event_info(event)->action != DO_COUNTER)
        return;
    double value = (double)value_number(event->value, event->variant),
           latest = (double)value_number(entry->latest, event->variant);
    struct series_key key = {entry->domain, entry->name, event->variant};
    struct series *series = isfinite(value) ? series_of(overview, &key) : nullptr;
    if (!series)
        return;
    series->bands[bin] = joined(series->bands[bin], (struct band){value, value});
    series->last[bin] = isfinite(latest) ? latest : value;
    series->changed = true;
}

/* A counter keeps its value until it changes, or its process ends. */
static void end_process(struct overview *overview)
{
    ARRAY_EACH (each, overview->series) {
        struct series *series = *each;
        struct band held = NO_BAND;
        for (size_t i = 0; series->changed && i <= overview->process_end >> overview->shift; i++) {
            series->all[i] = joined(series->all[i], joined(held, series->bands[i]));
            if (series->bands[i].low <= series->bands[i].high)
                held = (struct band){series->last[i], series->last[i]};
            series->bands[i] = NO_BAND;
        }
        series->changed = false;
    }
    overview->end = MAX(overview->end, overview->process_end);
    overview->process_end = 0;
    overview->tracks.count = 0;
}

static void take_process(void *context, const struct process *process)
{
    struct overview *overview = context;
    end_process(overview);
    overview->process = *process;
}

/* Only now does a thread have its last name. */
static void take_track(void *context, const struct process *, const struct track *track)
{
    struct overview *overview = context;
    if (track->index < overview->tracks.count && overview->tracks.items[track->index])
        overview->tracks.items[track->index]->track = *track;
}

void overview_start(struct overview *overview, const struct filter *filter)
{
    *overview = (struct overview){MAX(filter->from, 0), .known_series = MAP_OF(struct known_series)};
    give_bins(&overview->others);
}

struct visitor overview_visitor(struct overview *overview)
{
    return (struct visitor){overview,
                            .process_begin = take_process,
                            .end = take_span,
                            .entry = take_entry,
                            .sample = take_sample,
                            .track = take_track};
}

static void add_times(struct lane *into, const struct lane *from)
{
    into->busy += from->busy;
    into->waiting += from->waiting;
    into->cpu += from->cpu;
}

/* Folds all but `kept` lanes for good. */
static void keep_lanes(struct overview *overview, size_t kept)
{
    fold(overview, kept);
    settle(&overview->others);
    size_t count = 0;
    ARRAY_EACH (each, overview->lanes) {
        struct lane *lane = *each;
        if (lane->bins) {
            settle(lane);
            overview->lanes.items[count++] = lane;
            continue;
        }
        overview->others.threads += weight_of(lane) > 0;
        add_times(&overview->others, lane);
        free(lane);
    }
    overview->lanes.count = count;
}

void overview_settle(struct overview *overview)
{
    end_process(overview);
    keep_lanes(overview, KEPT_LANES);
}

/* If some threads must share a lane, those that are next to idle do too. */
void overview_finish(struct overview *overview)
{
    overview_settle(overview);
    struct lane **lanes = overview->binned.items;
    if (overview->others.threads)
        keep_lanes(overview, LOWER_BOUND(i, overview->binned.count,
                                         weight_of(lanes[i]) >= weight_of(lanes[0]) / IDLE_RATIO));
}

/* How many times wider the overview's bins are, as a power of two, once they are at least as wide. */
static unsigned steps_from(struct overview *overview, unsigned shift)
{
    if (shift > overview->shift)
        widen(overview, (uint64_t)(OVERVIEW_BINS - 1) << shift);
    return overview->shift - shift;
}

void overview_add_lane(struct overview *overview, const struct lane *lane, unsigned shift)
{
    unsigned steps = steps_from(overview, shift);
    struct lane *into = &overview->others;
    if (lane->track.name) {
        into = *ARRAY_ADD(overview->lanes) = memory_get(sizeof *into);
        *into = (struct lane){.folded_weight = lane->folded_weight, lane->process, lane->track};
        bin_lane(overview, into);
    }
    into->threads += lane->threads;
    add_times(into, lane);
    for (size_t i = 0; i < OVERVIEW_BINS; i++)
        add_bin(&into->bins[wider_bin(i, steps)], &lane->bins[i]);
}

void overview_add_series(struct overview *overview, const struct series *series, unsigned shift)
{
    unsigned steps = steps_from(overview, shift);
    struct series *into = series_of(overview, &series->key);
    for (size_t i = 0; into && i < OVERVIEW_BINS; i++)
        into->all[wider_bin(i, steps)] = joined(into->all[wider_bin(i, steps)], series->all[i]);
}

void overview_free(struct overview *overview)
{
    ARRAY_EACH (lane, overview->lanes) {
        free_bins(*lane);
        free(*lane);
    }
    ARRAY_EACH (series, overview->series)
        free(*series);
    free_bins(&overview->others);
    FREE_ALL(overview->lanes.items, overview->binned.items, overview->tracks.items, overview->series.items);
    map_clear(&overview->known_series);
}
