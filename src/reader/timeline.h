/* Turns a process's ticks into nanoseconds since the start of the run, along straight lines between its
 * clock pairs. So times follow CLOCK_MONOTONIC even as that is slewed. */
#pragma once

#include "reader/index.h"

struct segment {
    uint64_t ticks, end; /* it holds from `ticks` to just before `end` */
    int64_t time;
    uint64_t rate;  /* nanoseconds in 2^32 ticks */
    uint64_t reach; /* the ticks past its start for which segment_time() is right and cannot overflow */
};

struct timeline {
    ARRAY(struct segment) segments;
    uint64_t origin; /* the process's CLOCK_MONOTONIC at the start of the run */
};

/* Times stay within this, whatever a program or a damaged file says, so that their differences cannot
 * overflow. */
constexpr int64_t TIME_LIMIT = INT64_MAX / 4;

void timeline_build(struct timeline *timeline, const struct index *index);
const struct segment *timeline_segment(const struct timeline *timeline, uint64_t ticks);
int64_t timeline_time(const struct timeline *timeline, uint64_t ticks);
int64_t timeline_time_of_ns(const struct timeline *timeline, uint64_t ns);

/* For ticks within the segment's reach. The rate's whole part and its fraction are multiplied apart, since
 * shifting two words is slow on some processors. */
static ALWAYS_INLINE int64_t segment_time(const struct segment *segment, uint64_t ticks)
{
    uint64_t since = ticks - segment->ticks, whole = segment->rate >> 32, fraction = segment->rate << 32;
    return segment->time + (int64_t)(since * whole + (uint64_t)((unsigned __int128)since * fraction >> 64));
}

/* timeline_time() for ticks that mostly stay in the segment of the last call. */
static ALWAYS_INLINE int64_t timeline_time_near(const struct timeline *timeline, const struct segment **last,
                                                uint64_t ticks)
{
    if (likely(ticks - (*last)->ticks < (*last)->reach))
        return segment_time(*last, ticks);
    *last = timeline_segment(timeline, ticks);
    return timeline_time(timeline, ticks);
}
