/* The members of `report --json` that come from samples. */
#include "cli/report.h"
#include "cli/report_json.h"

struct writer {
    struct json *json;
    const struct metric *metric;
    const char *self, *total; /* the keys, which say "_ns" only of CPU time */
};

void report_json_weight(struct json *json, const char *key, const struct metric *metric, long double weight)
{
    if (metric->real || weight < INT64_MIN || weight > (long double)UINT64_MAX)
        json_real(json, key, (double)weight);
    else if (weight < 0)
        json_signed(json, key, (int64_t)weight);
    else
        json_unsigned(json, key, (uint64_t)weight);
}

static void write_weight(const struct writer *writer, struct weight weight)
{
    report_json_weight(writer->json, writer->self, writer->metric, weight.self);
    report_json_weight(writer->json, writer->total, writer->metric, weight.total);
}

static void write_function(struct json *json, const struct place *place)
{
    json_text(json, "name", *place->function);
    json_text(json, "module", *place->module);
}

static void write_flat(const struct writer *writer, const struct context *context, bool lines)
{
    place_rows rows = context_flat(context);
    JSON_ROWS (writer->json, lines ? "lines" : "functions", row, rows) {
        write_function(writer->json, row->place);
        if (lines) {
            json_text(writer->json, "file", *row->place->file);
            json_unsigned(writer->json, "line", row->place->line);
        }
        write_weight(writer, row->weight);
    }
    free(rows.items);
}

static void write_tasks(const struct writer *writer, const struct report *report)
{
    struct json *json = writer->json;
    task_codes tasks = context_tasks(&report->context, report->summary.recording);
    JSON_ROWS (json, "task_code", task, tasks) {
        json_text(json, "domain", *task->label->domain);
        json_text(json, "name", *task->label->name);
        write_weight(writer, task->weight);
        JSON_ROWS (json, "functions", row, task->functions) {
            write_function(json, row->place);
            report_json_weight(json, writer->self, writer->metric, row->weight.self);
        }
    }
    task_codes_free(&tasks);
}

static void write_calls(const struct writer *writer, const struct report *report, bool top_down)
{
    struct json *json = writer->json;
    const struct call_tree *tree = top_down ? &report->context.tree : &report->callers;
    json_open(json, top_down ? "top_down" : "bottom_up", '[');
    for (uint32_t node = 0, depth = 0; (node = trie_next(&tree->paths, node, &depth));) {
        struct weight weight = tree->weights.items[node];
        json_open(json, nullptr, '{');
        json_unsigned(json, "depth", depth - 1);
        write_function(json, &report->context.places.items[tree->paths.nodes.items[node].item]);
        if (top_down)
            write_weight(writer, weight);
        else
            report_json_weight(json, writer->self, writer->metric, weight.total);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_samples(const struct writer *writer, const struct sampling *sampling)
{
    struct json *json = writer->json;
    const struct metric *metric = writer->metric, *cpu = sampling->metrics.items[0];
    json_open(json, "samples", '{');
    json_unsigned(json, "count", metric->count);
    json_unsigned(json, "partial", metric->partial);
    json_text(json, "metric", *metric->name);
    report_json_weight(json, writer->total, metric, metric->total);
    if (metric == cpu)
        report_json_weight(json, "unsampled_ns", cpu, cpu->unsampled);
    json_unsigned(json, "rate_asked", sampling->rate);
    json_unsigned(json, "rate_reached", (uint64_t)MIN(metric_rate(cpu) + 0.5, SECOND));
    json_text(json, "source", *sampling->source);
    json_close(json, '}');
    JSON_ROWS (json, "metrics", each, sampling->metrics) {
        json_text(json, "name", *(*each)->name);
        json_text(json, "unit", *(*each)->unit);
        json_unsigned(json, "count", (*each)->count);
        report_json_weight(json, "total", *each, (*each)->total);
    }
}

void report_profile_json(const struct report *report, struct json *json)
{
    const struct sampling *sampling = report->summary.recording->sampling;
    const struct metric *metric = report->summary.profile.metric;
    bool cpu = metric == sampling->metrics.items[0];
    struct writer writer = {json, metric, cpu ? "self_ns" : "self", cpu ? "total_ns" : "total"};
    if (json_has_room(json, "functions"))
        write_flat(&writer, &report->context, false);
    if (json_has_room(json, "task_code"))
        write_tasks(&writer, report);
    if (report->top_down)
        write_calls(&writer, report, true);
    if (report->bottom_up)
        write_calls(&writer, report, false);
    if (report->lines)
        write_flat(&writer, &report->line_context, true);
    write_samples(&writer, sampling);
}
