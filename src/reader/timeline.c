#include "reader/timeline.h"

/* A pair is some tens of nanoseconds off, so pairs much nearer than this would bend the line for nothing. */
constexpr uint64_t PAIR_SPACING = 50 * (uint64_t)MILLISECOND;

static int compare_pairs(const void *left, const void *right)
{
    return ORDER(((const struct clock_pair *)left)->ticks, ((const struct clock_pair *)right)->ticks);
}

static int64_t limited(__int128 time)
{
    return (int64_t)MAX(MIN(time, TIME_LIMIT), -TIME_LIMIT);
}

int64_t timeline_time_of_ns(const struct timeline *timeline, uint64_t ns)
{
    return limited((int64_t)(ns - timeline->origin));
}

static void add_segment(struct timeline *timeline, struct clock_pair from, struct clock_pair to, bool is_last)
{
    bool rising = to.ticks > from.ticks && to.ns > from.ns;
    uint64_t rate = rising
                        ? (uint64_t)(((unsigned __int128)(to.ns - from.ns) << 32) / (to.ticks - from.ticks))
                        : 1ULL << 32;
    struct segment segment = {from.ticks, to.ticks, timeline_time_of_ns(timeline, from.ns), rate};
    segment.reach = (uint64_t)(TIME_LIMIT - segment.time) / ((rate >> 32) + 1);
    segment.reach = MIN(segment.reach, is_last ? UINT64_MAX : to.ticks - from.ticks);
    *ARRAY_ADD(timeline->segments) = segment;
}

void timeline_build(struct timeline *timeline, const struct index *index)
{
    const struct file_start *own = &index->header.start;
    *timeline = (struct timeline){.origin = index->origin};

    ARRAY(struct clock_pair) pairs = {};
    ARRAY_EACH (located, index->chunks)
        *ARRAY_ADD(pairs) = header_of(located)->pair;
    if (own->ns || !pairs.items) /* a damaged header has none */
        *ARRAY_ADD(pairs) = (struct clock_pair){index->header.ticks, own->ns};
    ARRAY_SORT(pairs, compare_pairs);

    struct clock_pair from = pairs.items[0], last = pairs.items[pairs.count - 1];
    ARRAY_EACH (pair, pairs)
        if (pair->ns >= from.ns + PAIR_SPACING && pair->ns + PAIR_SPACING <= last.ns) {
            add_segment(timeline, from, *pair, false);
            from = *pair;
        }
    add_segment(timeline, from, last, true);
    free(pairs.items);
}

const struct segment *timeline_segment(const struct timeline *timeline, uint64_t ticks)
{
    const struct segment *segments = timeline->segments.items;
    return segments + LOWER_BOUND(i, timeline->segments.count - 1, segments[i].end <= ticks);
}

int64_t timeline_time(const struct timeline *timeline, uint64_t ticks)
{
    const struct segment *segment = timeline_segment(timeline, ticks);
    return limited(segment->time + ((__int128)(int64_t)(ticks - segment->ticks) * segment->rate >> 32));
}
