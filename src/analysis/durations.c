#include "analysis/durations.h"

#include "host/host.h"

static void count_value(uint64_t **octaves, uint64_t value)
{
    unsigned step, octave = octave_of(value, &step);
    if (!octaves[octave])
        octaves[octave] = memory_get(OCTAVE_STEPS * sizeof **octaves);
    octaves[octave][step]++;
}

void durations_add_slowly(struct durations *durations, uint64_t value)
{
    uint64_t count = durations->count;
    if (count == 0)
        durations->min = value;
    if (count < COUNT_OF(durations->extremes))
        return;
    if (count < EXACT_DURATIONS) {
        if ((count & (count - 1)) == 0)
            durations->values = memory_resize(durations->values, 2 * count, sizeof value);
        if (count == COUNT_OF(durations->extremes))
            memcpy(durations->values, durations->extremes, sizeof durations->extremes);
        durations->values[count] = value;
        return;
    }
    if (count == EXACT_DURATIONS) {
        uint64_t *values = durations->values;
        durations->octaves = memory_get(OCTAVES * sizeof *durations->octaves);
        for (size_t i = 0; i < count; i++)
            count_value(durations->octaves, values[i]);
        free(values);
    }
    count_value(durations->octaves, value);
}

static int compare_values(const void *a, const void *b)
{
    return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

bool durations_next(struct durations *durations, size_t *place, uint64_t *value, uint64_t *count)
{
    if (durations->count <= EXACT_DURATIONS) {
        if (*place == durations->count)
            return false;
        if (*place == 0 && durations->values)
            qsort(durations->values, durations->count, sizeof *durations->values, compare_values);
        *value = durations_values(durations)[(*place)++];
        *count = 1;
        return true;
    }
    while (*place / OCTAVE_STEPS < OCTAVES) {
        size_t octave = *place / OCTAVE_STEPS, step = *place % OCTAVE_STEPS;
        *place += durations->octaves[octave] ? 1 : OCTAVE_STEPS;
        if (!durations->octaves[octave] || !(*count = durations->octaves[octave][step]))
            continue;
        uint64_t width = octave ? 1ULL << (octave - 1) : 1;
        uint64_t middle = (octave ? OCTAVE_STEPS + step : step) * width + width / 2;
        *value = MAX(MIN(middle, durations->max), durations->min);
        return true;
    }
    return false;
}

uint64_t durations_percentile(struct durations *durations, unsigned percent)
{
    uint64_t rank = MAX((durations->count * percent + 99) / 100, 1), seen = 0, value = 0, count;
    for (size_t place = 0; seen < rank && durations_next(durations, &place, &value, &count);)
        seen += count;
    return value;
}

void durations_free(struct durations *durations)
{
    for (size_t octave = 0; durations->count > EXACT_DURATIONS && octave < OCTAVES; octave++)
        free(durations->octaves[octave]);
    free(durations->values);
}
