#include "analysis/overview.h"

#include <math.h>

enum { MOST_BINNED = 256 };

#define NO_BAND ((struct band){INFINITY, -INFINITY})

struct known_series {
    struct {
        const struct text *domain, *name;
        uint64_t type;
    } key;
    struct series *series;
};

static struct bin *new_bins(void)
{
    return memory_get(OVERVIEW_BINS * sizeof(struct bin));
}

struct overview *overview_new(const struct filter *filter)
{
    struct overview *overview = memory_get(sizeof *overview);
    overview->origin = MAX(filter->from, 0);
    overview->others.bins = new_bins();
    overview->known_series = MAP_OF(struct known_series);
    return overview;
}

void overview_free(struct overview *overview)
{
    if (!overview)
        return;
    ARRAY_EACH (lane, overview->lanes) {
        free((*lane)->bins);
        free(*lane);
    }
    ARRAY_EACH (series, overview->series) {
        free((*series)->domain);
        free((*series)->name);
        free(*series);
    }
    void *arrays[] = {overview->lanes.items, overview->binned.items, overview->series.items,
                      overview->others.bins};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    map_clear(&overview->known_series);
    free(overview);
}

/* A label that finds no place takes that of the smallest share, if its own is larger. */
static ALWAYS_INLINE void add_share(struct bin *bin, const struct label *label, uint64_t time)
{
    struct share *least = bin->shares;
    for (struct share *share = bin->shares; share < bin->shares + BIN_SHARES; share++) {
        if (share->label == label) {
            share->time += time;
            return;
        }
        least = share->time < least->time ? share : least;
    }
    if (time > least->time)
        *least = (struct share){label, time};
}

static void add_bin(struct bin *into, const struct bin *from)
{
    into->busy += from->busy;
    into->waiting += from->waiting;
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
    for (size_t i = 1; i < OVERVIEW_BINS; i++) {
        add_bin(&lane->bins[wider_bin(i, steps)], &lane->bins[i]);
        lane->bins[i] = (struct bin){0};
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
    if (!steps)
        return;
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

static int compare_lanes(const void *left, const void *right)
{
    return ORDER((*(struct lane *const *)right)->weight, (*(struct lane *const *)left)->weight);
}

static void add_to_others(struct overview *overview, const struct lane *lane)
{
    for (size_t i = 0; i < OVERVIEW_BINS; i++)
        add_bin(&overview->others.bins[i], &lane->bins[i]);
}

void overview_fold(struct overview *overview, size_t kept)
{
    ARRAY_SORT(overview->binned, compare_lanes);
    while (overview->binned.count > kept) {
        struct lane *lane = overview->binned.items[--overview->binned.count];
        add_to_others(overview, lane);
        free(lane->bins);
        lane->bins = NULL;
        lane->folded_weight = lane->weight;
    }
}

static void add_binned(struct overview *overview, struct lane *lane)
{
    if (overview->binned.count == MOST_BINNED)
        overview_fold(overview, MOST_BINNED / 2);
    *ARRAY_ADD(overview->binned) = lane;
}

/* A thread that lost its bins gets new ones once its weight has doubled, so never often. */
static NOINLINE struct bin *find_bins(struct overview *overview, struct lane **place, uint64_t weight)
{
    if (!*place)
        *ARRAY_ADD(overview->lanes) = *place = memory_get(sizeof **place);
    struct lane *lane = *place;
    lane->weight += weight;
    if (lane->weight / 2 <= lane->folded_weight)
        return overview->others.bins;
    add_binned(overview, lane);
    return lane->bins = new_bins();
}

static ALWAYS_INLINE struct bin *bins_for(struct overview *overview, struct lane **lane, uint64_t weight)
{
    if (unlikely(!*lane || !(*lane)->bins))
        return find_bins(overview, lane, weight);
    (*lane)->weight += weight;
    return (*lane)->bins;
}

static uint64_t overlap(const struct overview *overview, uint64_t bin, uint64_t begin, uint64_t end)
{
    return MIN(end, (bin + 1) << overview->shift) - MAX(begin, bin << overview->shift);
}

/* The part of a bin that a task may have had to itself. The tasks inside it have ended, and are counted. */
static uint64_t room_in(const struct overview *overview, const struct bin *bins, uint64_t bin, uint64_t begin,
                        uint64_t end)
{
    uint64_t width = 1ULL << overview->shift, taken = bins == overview->others.bins ? 0 : bins[bin].busy;
    return MIN(overlap(overview, bin, begin, end), width - MIN(taken, width));
}

static NOINLINE void spread_task(const struct overview *overview, struct bin *bins, const struct label *label,
                                 uint64_t begin, uint64_t end, uint64_t self)
{
    uint64_t first = begin >> overview->shift, last = end >> overview->shift, room = 0;
    for (uint64_t bin = first; bin <= last; bin++)
        room += room_in(overview, bins, bin, begin, end);
    for (uint64_t bin = first; bin <= last && self; bin++) {
        uint64_t here = room_in(overview, bins, bin, begin, end),
                 part = here < room ? (uint64_t)((unsigned __int128)self * here / room) : self;
        bins[bin].busy += part;
        add_share(&bins[bin], label, part);
        self -= part;
        room -= here;
    }
}

void overview_busy(struct overview *overview, struct lane **lane, const struct span *task, uint64_t self)
{
    uint64_t end = reach(overview, task->end), begin = since_origin(overview, task->begin);
    struct bin *bins = bins_for(overview, lane, self), *bin = &bins[end >> overview->shift];
    if (unlikely((begin ^ end) >> overview->shift)) {
        spread_task(overview, bins, task->label, begin, end, self);
        return;
    }
    bin->busy += self;
    add_share(bin, task->label, self);
}

void overview_wait(struct overview *overview, struct lane **lane, const struct span *wait)
{
    uint64_t end = reach(overview, wait->end), begin = MIN(since_origin(overview, wait->begin), end);
    struct bin *bins = bins_for(overview, lane, end - begin);
    for (uint64_t bin = begin >> overview->shift; bin <= end >> overview->shift; bin++)
        bins[bin].waiting += overlap(overview, bin, begin, end);
}

void overview_cpu(struct overview *overview, struct lane **lane, int64_t time, uint64_t cpu)
{
    uint64_t end = reach(overview, time), begin = end - MIN(end, cpu);
    struct bin *bins = bins_for(overview, lane, end - begin);
    for (uint64_t bin = begin >> overview->shift; bin <= end >> overview->shift; bin++)
        bins[bin].cpu += overlap(overview, bin, begin, end);
}

/* NULL if there are too many. */
static struct series *series_named(struct overview *overview, const char *domain, const char *name,
                                   uint32_t type)
{
    ARRAY_EACH (known, overview->series)
        if ((*known)->type == type && strcmp((*known)->name, name) == 0 &&
            strcmp((*known)->domain, domain) == 0)
            return *known;
    if (overview->series.count == MOST_SERIES)
        return NULL;
    struct series *series = *ARRAY_ADD(overview->series) = memory_get(sizeof *series);
    series->domain = format_string("%s", domain);
    series->name = format_string("%s", name);
    series->type = type;
    for (size_t i = 0; i < OVERVIEW_BINS; i++)
        series->all[i] = series->bands[i] = NO_BAND;
    return series;
}

void overview_entry(struct overview *overview, const struct entry *entry)
{
    const struct event *event = entry->event;
    uint64_t time = reach(overview, entry->time), bin = time >> overview->shift;
    if (event_info(event)->action != DO_COUNTER)
        return;
    struct known_series wanted = {{entry->domain, entry->name, event->variant}},
                        *known = map_find(&overview->known_series, &wanted);
    if (!known) {
        known = map_get(&overview->known_series, &wanted);
        known->series =
            series_named(overview, entry->domain->data, entry->name->data, (uint32_t)event->variant);
    }
    struct series *series = known->series;
    double value = (double)value_number(event->value, event->variant),
           latest = (double)value_number(entry->latest, event->variant);
    if (!series || !isfinite(value))
        return;
    series->bands[bin] = joined(series->bands[bin], (struct band){value, value});
    series->last[bin] = isfinite(latest) ? latest : value;
    series->changed = true;
}

/* A counter keeps its value until it changes, or its process ends. */
void overview_next_process(struct overview *overview)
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
    map_clear(&overview->known_series);
}

static void relabel(struct lane *lane, const struct label *const *labels)
{
    for (struct bin *bin = lane->bins; labels && bin < lane->bins + OVERVIEW_BINS; bin++)
        for (struct share *share = bin->shares; share < bin->shares + BIN_SHARES; share++)
            share->label = share->label ? labels[share->label->index] : NULL;
}

void overview_merge(struct overview *into, struct overview *from, const struct label *const *labels)
{
    overview_next_process(into);
    overview_next_process(from);
    into->end = MAX(into->end, from->end);
    widen(into, into->end);
    widen(from, into->end);
    relabel(&from->others, labels);
    add_to_others(into, &from->others);
    ARRAY_EACH (lane, from->binned) {
        relabel(*lane, labels);
        add_binned(into, *lane);
    }
    ARRAY_EACH (lane, from->lanes)
        *ARRAY_ADD(into->lanes) = *lane;
    from->lanes.count = 0;
    ARRAY_EACH (each, from->series) {
        struct series *series = series_named(into, (*each)->domain, (*each)->name, (*each)->type);
        for (size_t i = 0; series && i < OVERVIEW_BINS; i++)
            series->all[i] = joined(series->all[i], (*each)->all[i]);
    }
    overview_free(from);
}
