/* The page's threads and counters over time. */
#include <math.h>
#include <stdio.h>

#include "cli/view.h"

static int compare_places(const void *left, const void *right)
{
    const struct lane *a = *(struct lane *const *)left, *b = *(struct lane *const *)right;
    int order = ORDER(a->process.rank, b->process.rank);
    order = order ? order : ORDER(a->process.pid, b->process.pid);
    order = order ? order : ORDER(a->track.tid, b->track.tid);
    return order ? order : ORDER(b->busy, a->busy);
}

/* Any time at all is at least 1. */
static uint64_t percent_of(uint64_t time, double whole)
{
    return time ? (uint64_t)MAX(1, MIN(100 * (double)time / whole + 0.5, 100)) : 0;
}

static void write_bin(const struct view *view, struct json *json, const struct bin *bin, double whole)
{
    json_open(json, nullptr, '[');
    uint64_t times[] = {bin->cpu, bin->waiting, bin->busy};
    for (size_t i = 0, count = bin->busy ? 3 : bin->waiting ? 2 : bin->cpu > 0; i < count; i++)
        json_unsigned(json, nullptr, percent_of(times[i], whole));
    for (const struct task_share *share = bin->shares; share < bin->shares + BIN_SHARES; share++) {
        if (!share->time)
            continue;
        json_unsigned(json, nullptr, view->task_items[share->label->index]);
        json_unsigned(json, nullptr, percent_of(share->time, whole));
    }
    json_close(json, ']');
}

static size_t bin_count(const struct overview *overview)
{
    return (size_t)(overview->end >> overview->shift) + 1;
}

/* The last bin ends with the recording. */
static double bin_width(const struct overview *overview, size_t bin)
{
    return (double)MAX(1, MIN(1ULL << overview->shift, overview->end - ((uint64_t)bin << overview->shift)));
}

/* A full bin is the time of `threads` threads. */
static void write_times(const struct view *view, struct json *json, const struct lane *lane, double threads)
{
    json_unsigned(json, "task_ns", lane->busy);
    json_unsigned(json, "wait_ns", lane->waiting);
    json_unsigned(json, "cpu_ns", lane->cpu);
    json_open(json, "bins", '[');
    for (size_t i = 0; i < bin_count(&view->overview); i++)
        write_bin(view, json, &lane->bins[i], threads * bin_width(&view->overview, i));
    json_close(json, ']');
}

static void write_thread(const struct view *view, struct json *json, const struct lane *lane)
{
    json_open(json, nullptr, '{');
    json_unsigned(json, "pid", lane->process.pid);
    json_unsigned(json, "tid", lane->track.tid);
    if (lane->process.rank >= 0)
        json_signed(json, "rank", lane->process.rank);
    json_text(json, "command", *lane->process.command);
    json_text(json, "name", *lane->track.name);
    if (lane->folded_weight)
        json_switch(json, "partial", true);
    write_times(view, json, lane, 1);
    json_close(json, '}');
}

/* Their lane is as high as the most of them that were active at once. */
static void write_others(const struct view *view, struct json *json)
{
    const struct overview *overview = &view->overview;
    double most = 1;
    for (size_t i = 0; i < bin_count(overview); i++) {
        const struct bin *bin = &overview->others.bins[i];
        most = MAX(most, (double)MAX(MAX(bin->busy, bin->waiting), bin->cpu) / bin_width(overview, i));
    }
    json_open(json, nullptr, '{');
    json_unsigned(json, "threads", overview->others.threads);
    json_real(json, "height", most);
    write_times(view, json, &overview->others, most);
    json_close(json, '}');
}

static void write_level(struct json *json, double value)
{
    char digits[NUMBER_ROOM];
    /* The largest doubles would round to infinity. */
    snprintf(digits, sizeof digits, "%.*g", fabs(value) < 1e308 ? 10 : 17, value);
    json_raw(json, nullptr, text_of(digits));
}

static void write_series(const struct overview *overview, struct json *json, const struct series *series)
{
    json_text(json, "domain", *series->key.domain);
    json_text(json, "name", *series->key.name);
    json_open(json, "bins", '[');
    for (const struct band *band = series->all; band < series->all + bin_count(overview); band++) {
        json_open(json, nullptr, '[');
        if (band->low <= band->high)
            write_level(json, band->low);
        if (band->low < band->high)
            write_level(json, band->high);
        json_close(json, ']');
    }
    json_close(json, ']');
}

void view_write_overview(const struct view *view, struct json *json)
{
    const struct overview *overview = &view->overview;
    json_open(json, "time", '{');
    json_signed(json, "origin_ns", overview->origin);
    json_unsigned(json, "end_ns", (uint64_t)overview->origin + overview->end);
    json_unsigned(json, "bin_ns", 1ULL << overview->shift);
    json_close(json, '}');

    ARRAY_SORT(overview->binned, compare_places);
    json_open(json, "lanes", '[');
    ARRAY_EACH (lane, overview->binned)
        write_thread(view, json, *lane);
    if (overview->others.threads)
        write_others(view, json);
    json_close(json, ']');

    JSON_ROWS (json, "series", series, overview->series)
        write_series(overview, json, *series);
}
