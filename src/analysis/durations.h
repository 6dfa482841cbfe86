/* Percentiles in bounded memory: exact for few values, and then within 0.8%. */
#pragma once

#include "base/base.h"

enum {
    EXACT_DURATIONS = 128,
    OCTAVE_BITS = 6,
    OCTAVE_STEPS = 1 << OCTAVE_BITS,
    OCTAVES = 64 - OCTAVE_BITS + 1
};

struct durations {
    uint64_t count;
    union {
        struct {
            uint64_t min, max;
        };
        uint64_t extremes[2]; /* which are all the values, if there are no more */
    };
    union {
        uint64_t *values;   /* from 3 up to EXACT_DURATIONS */
        uint64_t **octaves; /* then counts, for each power of two that has any */
    };
};

/* While there are at most EXACT_DURATIONS, in any order. */
static inline const uint64_t *durations_values(const struct durations *durations)
{
    return durations->count <= COUNT_OF(durations->extremes) ? durations->extremes : durations->values;
}

void durations_add_slowly(struct durations *durations, uint64_t value);
/* By nearest rank, and 0 if there are none. */
uint64_t durations_percentile(struct durations *durations, unsigned percent);
void durations_free(struct durations *durations);

/* Octave 0 has the values below OCTAVE_STEPS, one to a step. */
static ALWAYS_INLINE unsigned octave_of(uint64_t value, unsigned *step)
{
    unsigned octave = 64U - OCTAVE_BITS - (unsigned)__builtin_clzll(value | (OCTAVE_STEPS - 1));
    *step = (unsigned)(value >> (octave - (octave > 0))) % OCTAVE_STEPS;
    return octave;
}

static ALWAYS_INLINE void durations_note(struct durations *durations, uint64_t value)
{
    durations->count++;
    if (unlikely(value < durations->min))
        durations->min = value;
    if (unlikely(value > durations->max))
        durations->max = value;
}

/* Fails, and changes nothing, where it would take memory or there are few values. */
static ALWAYS_INLINE bool durations_add_quickly(struct durations *durations, uint64_t value)
{
    unsigned step, octave = octave_of(value, &step);
    if (unlikely(durations->count <= EXACT_DURATIONS || !durations->octaves[octave]))
        return false;
    durations->octaves[octave][step]++;
    durations_note(durations, value);
    return true;
}

static ALWAYS_INLINE void durations_add(struct durations *durations, uint64_t value)
{
    if (durations_add_quickly(durations, value))
        return;
    durations_add_slowly(durations, value);
    durations_note(durations, value);
}

/* Steps through the values in order: each call gives one, and how many spans it stands for. `*place` starts
 * at 0. */
bool durations_next(struct durations *durations, size_t *place, uint64_t *value, uint64_t *count);
