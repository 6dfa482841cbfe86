#include <math.h>

#include "cli/diff.h"
#include "cli/report_json.h"

static const char *const side_names[] = {[OLD] = "old", [NEW] = "new"};

/* As in a report, keys end in "_ns" only for CPU time and for spans. */
struct amounts {
    const struct metric *metric;
    const char *self, *total, *change, *noise;
};

static struct amounts amounts_of(const struct diff_side *side, const struct metric *metric)
{
    return metric == side->cpu ? (struct amounts){metric, "self_ns", "total_ns", "change_ns", "noise_ns"}
                               : (struct amounts){metric, "self", "total", "change", "noise"};
}

static void write_change(struct json *json, const struct comparison *comparison,
                         const struct amounts *amounts, const struct diff_row *row)
{
    const struct change *change = &row->change;
    json_text(json, "verdict", text_of(verdict_name(change->verdict, metric_is_time(amounts->metric))));
    report_json_weight(json, amounts->change, amounts->metric, change->new - change->old);
    json_real(json, "change_percent", round(100 * change_percent(change)) / 100);
    report_json_weight(json, amounts->noise, amounts->metric, change->noise);
    if (!isnan(comparison->limit))
        json_switch(json, "fails", diff_row_exceeds(row, comparison->limit));
}

static void write_sum(struct json *json, const char *key, const struct comparison *comparison,
                      const struct amounts *amounts, const struct diff_row *row)
{
    json_open(json, key, '{');
    write_change(json, comparison, amounts, row);
    for (int side = OLD; side <= NEW; side++) {
        json_open(json, side_names[side], '{');
        report_json_weight(json, amounts->total, amounts->metric,
                           side == OLD ? row->change.old : row->change.new);
        json_close(json, '}');
    }
    json_close(json, '}');
}

/* Opens the object of one side of a row, or writes null for it. */
static bool open_side(struct json *json, int side, bool present)
{
    if (present)
        json_open(json, side_names[side], '{');
    else
        json_null(json, side_names[side]);
    return present;
}

/* Sorted rows point all over memory. */
static void fetch_ahead(const struct diff_row *row, const struct diff_row *end)
{
    enum { AHEAD = 4 };
    if (end - row <= 2 * AHEAD)
        return;
    const struct diff_row *far = row + 2 * AHEAD;
    __builtin_prefetch(far->label);
    __builtin_prefetch(far->spans[OLD]);
    __builtin_prefetch(far->spans[NEW]);
    __builtin_prefetch(row[AHEAD].label->name);
}

static void write_spans(struct json *json, const struct comparison *comparison)
{
    const struct diff *diff = &comparison->diff;
    struct amounts amounts = amounts_of(&diff->sides[NEW], diff->sides[NEW].cpu);
    write_sum(json, "all_tasks", comparison, &amounts, &diff->all_spans);
    JSON_ROWS (json, "tasks", row, diff->spans) {
        fetch_ahead(row, diff->spans.items + diff->spans.count);
        report_json_label(json, row->label);
        write_change(json, comparison, &amounts, row);
        for (int side = OLD; side <= NEW; side++) {
            const struct series *series = row->spans[side];
            if (!open_side(json, side, series))
                continue;
            report_json_tracepoint(json, series->label->tracepoint);
            json_unsigned(json, "count", series->durations.count);
            json_unsigned(json, "total_ns", series->total);
            json_unsigned(json, "self_ns", series->self);
            report_json_weight(json, "cpu_ns", amounts.metric, series->cpu);
            json_close(json, '}');
        }
    }
}

static void write_functions(struct json *json, const struct comparison *comparison)
{
    const struct diff *diff = &comparison->diff;
    struct amounts amounts = amounts_of(&diff->sides[NEW], diff->sides[NEW].metric);
    json_text(json, "metric", *amounts.metric->name);
    if (diff->has_samples)
        write_sum(json, "all_functions", comparison, &amounts, &diff->all_functions);
    else
        json_null(json, "all_functions");
    JSON_ROWS (json, "functions", row, diff->functions) {
        json_text(json, "name", *row->place->function);
        json_text(json, "module", *row->place->module);
        write_change(json, comparison, &amounts, row);
        for (int side = OLD; side <= NEW; side++) {
            const struct place_row *function = row->functions[side];
            if (!open_side(json, side, function))
                continue;
            report_json_weight(json, amounts.self, amounts.metric, function->weight.self);
            report_json_weight(json, amounts.total, amounts.metric, function->weight.total);
            json_close(json, '}');
        }
    }
}

static void write_gate(struct json *json, const struct comparison *comparison)
{
    json_open(json, "gate", '{');
    json_real(json, "percent", comparison->limit);
    json_switch(json, "passed", !comparison->failures && !comparison->refusal);
    json_unsigned(json, "failures", comparison->failures);
    if (comparison->refusal)
        json_text(json, "refusal", text_of(comparison->refusal));
    json_close(json, '}');
}

void diff_json(const struct comparison *comparison, struct output *output)
{
    struct json *json = &(struct json){output};
    json_open(json, nullptr, '{');
    for (int index = OLD; index <= NEW; index++) {
        const struct diff_side *side = &comparison->diff.sides[index];
        json_open(json, side_names[index], '{');
        json_text(json, "folder", text_of(side->recording.folder));
        json_switch(json, "running", side->running);
        json_unsigned(json, "unfinished", side->unfinished);
        report_json_problems(json, &side->recording.problems);
        json_close(json, '}');
    }
    if (!isnan(comparison->limit))
        write_gate(json, comparison);
    write_spans(json, comparison);
    write_functions(json, comparison);
    json_close(json, '}');
}
