#include <stdio.h>

#include "cli/report.h"
#include "cli/report_json.h"

static void write_host(struct json *json, const struct text *host, int32_t rank)
{
    json_text(json, "host", *host);
    if (rank < 0)
        json_null(json, "rank");
    else
        json_signed(json, "rank", rank);
}

static void write_process(struct json *json, const struct process_row *row)
{
    json_unsigned(json, "pid", row->process.pid);
    json_text(json, "command", *row->process.command);
    json_text(json, "arguments", *row->process.arguments);
    write_host(json, row->process.host, row->process.rank);
    json_switch(json, "running", row->process.live);
    JSON_ROWS (json, "threads", thread, row->threads) {
        json_unsigned(json, "tid", thread->tid);
        json_text(json, "name", *thread->name);
        json_unsigned(json, "tasks", thread->tasks);
        json_unsigned(json, "task_ns", thread->busy);
        json_unsigned(json, "wait_ns", thread->waiting);
        json_unsigned(json, "cpu_ns", thread->cpu);
    }
}

void report_json_tracepoint(struct json *json, const struct tracepoint *tracepoint)
{
    if (!tracepoint)
        return;
    char id[NUMBER_ROOM]; /* as text, since many readers of JSON keep only 53 bits of a number */
    snprintf(id, sizeof id, "0x%016lx", tracepoint->id);
    json_text(json, "id", text_of(id));
    json_text(json, "file", *tracepoint->file);
    json_unsigned(json, "line", tracepoint->line);
}

void report_json_label(struct json *json, const struct label *label)
{
    json_text(json, "kind", text_of(kind_name(label->kind)));
    json_text(json, "domain", *label->domain);
    json_text(json, "name", *label->name);
    if (label->detail)
        json_text(json, "by", *label->detail);
    report_json_tracepoint(json, label->tracepoint);
}

static void write_totals(struct json *json, const struct label *label, const struct totals *totals)
{
    report_json_label(json, label);
    json_unsigned(json, "count", totals->count);
    json_unsigned(json, "unfinished", totals->unfinished);
    json_unsigned(json, "total_ns", totals->total);
    json_unsigned(json, "self_ns", totals->self);
}

static void write_span(struct json *json, struct span_row *row)
{
    write_totals(json, row->label, &row->totals);
    json_unsigned(json, "min_ns", row->durations.min);
    json_unsigned(json, "p50_ns", durations_percentile(&row->durations, 50));
    json_unsigned(json, "p99_ns", durations_percentile(&row->durations, 99));
    json_unsigned(json, "max_ns", row->durations.max);
}

static void write_counter(struct json *json, const struct value_row *row)
{
    const char *keys[] = {"last", "min", "max"};
    uint64_t values[] = {row->last, row->min, row->max};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (row->count)
            json_value(json, keys[i], values[i], row->key.type);
        else
            json_null(json, keys[i]);
    json_open(json, "context", '{');
    for (const struct attribute *item = row->context; item; item = item->next)
        json_text(json, item->key->data, item->value);
    json_close(json, '}');
}

static void write_histogram(struct json *json, const struct value_row *row)
{
    for (const struct attribute *axis = row->context; axis; axis = axis->next) {
        json_open(json, axis->key->data, '[');
        for (const char *at = axis->value.data, *end = at + axis->value.length, *next; at < end;
             at = next + 1) {
            next = memchr(at, ';', (size_t)(end - at));
            next = next ? next : end;
            bool finite = !memchr(at, 'n', (size_t)(next - at)); /* neither "nan" nor "inf" */
            json_raw(json, nullptr, finite ? (struct text){at, (size_t)(next - at)} : TEXT("null"));
        }
        json_close(json, ']');
    }
}

static void write_values(struct json *json, const struct values *values)
{
    static const char *const keys[VALUE_CLASSES] = {"counters", "histograms", "metadata", "allocators"};
    for (enum value_class class = 0; class < VALUE_CLASSES; class++)
        JSON_ROWS (json, keys[class], row, values->sorted[class]) {
            json_text(json, "domain", *row->key.domain);
            json_text(json, "name", *row->key.name);
            json_unsigned(json, "count", row->count);
            if (class == VALUES_COUNTER) {
                write_counter(json, row);
            } else if (class == VALUES_HISTOGRAM) {
                write_histogram(json, row);
            } else if (class == VALUES_METADATA) {
                json_text(json, "last", row->context->value);
            } else {
                json_unsigned(json, "bytes", row->bytes);
                json_unsigned(json, "frees", row->frees);
            }
        }
}

static void write_sync(struct json *json, const struct sync_row *row)
{
    json_text(json, "type", *row->key.type);
    json_text(json, "name", *row->key.name);
    json_unsigned(json, "waits", row->waits);
    json_unsigned(json, "wait_ns", row->wait);
    json_unsigned(json, "max_wait_ns", row->longest_wait);
    json_unsigned(json, "holds", row->holds);
    json_unsigned(json, "hold_ns", row->hold);
}

static void write_region(struct json *json, const struct openmp_row *row)
{
    json_text(json, "name", *row->key->name);
    json_unsigned(json, "threads", row->threads);
    json_unsigned(json, "count", row->count);
    json_unsigned(json, "total_ns", row->total);
    json_unsigned(json, "barrier_wait_ns", row->barrier_wait);
    json_real(json, "imbalance_percent", (double)(uint64_t)(10 * openmp_imbalance_percent(row) + 0.5) / 10);
    json_unsigned(json, "iterations", row->iterations);
    json_text(json, "schedule", openmp_schedules((char[SCHEDULES_ROOM]){0}, row->schedules));
}

static void write_code(struct json *json, const struct code_row *row)
{
    const struct code_range *range = row->range;
    char address[NUMBER_ROOM];
    json_unsigned(json, "pid", row->pid);
    write_host(json, row->host, row->rank);
    json_text(json, "name", *range->name);
    json_text(json, "module", *range->module);
    json_text(json, "source", *range->source);
    json_text(json, "address", hex_text(address, range->start));
    json_unsigned(json, "size", range->size);
    json_unsigned(json, "lines", range->line_count);
    if (range->host)
        json_text(json, "inlined_in", *range->host->name);
    json_signed(json, "loaded_ns", range->loaded);
    if (range->unloaded != INT64_MAX)
        json_signed(json, "unloaded_ns", range->unloaded);
}

void report_json_problems(struct json *json, const struct problems *problems)
{
    json_open(json, "problems", '{');
    json_unsigned(json, "lost_events", problems->lost_events);
    json_unsigned(json, "lost_samples", problems->lost_samples);
    json_unsigned(json, "stray_ends", problems->stray_ends);
    json_unsigned(json, "odd_calls", problems->odd_calls);
    json_open(json, "messages", '[');
    ARRAY_EACH (message, problems->messages)
        json_text(json, nullptr, **message);
    json_close(json, ']');
    json_close(json, '}');
}

void report_json_members(struct report *report, struct json *json)
{
    struct summary *summary = &report->summary;
    JSON_ROWS (json, "processes", row, summary->processes)
        write_process(json, row);
    JSON_ROWS (json, "tasks", row, summary->spans)
        write_span(json, row);
    if (report->tree) {
        JSON_ROWS (json, "tree", row, summary->tree) {
            json_unsigned(json, "depth", row->depth);
            write_totals(json, row->label, &row->totals);
        }
    }
    report_profile_json(report, json);
    report_ranks_json(report, json);
    report_memory_json(report, json);
    report_xpti_json(report, json);
    JSON_ROWS (json, "sync", row, summary->sync)
        write_sync(json, row);
    JSON_ROWS (json, "openmp", row, summary->openmp)
        write_region(json, row);
    write_values(json, &summary->values);
    JSON_ROWS (json, "jit", row, summary->code)
        write_code(json, row);
    json_unsigned(json, "annotations", summary->recording->problems.annotations);
    report_json_problems(json, &summary->recording->problems);
}

void report_json(struct report *report, struct output *output)
{
    struct json *json = &(struct json){output};
    json_open(json, nullptr, '{');
    report_json_members(report, json);
    json_close(json, '}');
}
