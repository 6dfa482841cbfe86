/* The member of `report --json` that comes from `record --memory`. */
#include "analysis/memory_use.h"
#include "cli/report.h"
#include "cli/report_json.h"

static void write_name(struct json *json, const char *key, const struct text *name)
{
    if (name)
        json_text(json, key, *name);
    else
        json_null(json, key);
}

static void write_number(struct json *json, const char *key, bool is_known, uint64_t number)
{
    if (is_known)
        json_unsigned(json, key, number);
    else
        json_null(json, key);
}

static void write_site(struct json *json, struct call_site site)
{
    write_name(json, "function", site.function ? site.function->function : nullptr);
    write_name(json, "module", site.function ? site.function->module : nullptr);
    write_name(json, "caller", site.caller ? site.caller->function : nullptr);
}

static void write_totals(struct json *json, const struct heap_process *process)
{
    json_switch(json, "exact", !process->grain);
    json_unsigned(json, "allocated", process->allocated);
    json_unsigned(json, "allocations", process->allocations);
    json_unsigned(json, "peak", process->peak);
    json_unsigned(json, "leaked", process->leaked);
    json_unsigned(json, "leaked_blocks", process->leaked_blocks);
    write_number(json, "touched", process->watched, process->touched);
}

static void write_values(struct json *json, const struct use_row *row)
{
    for (size_t column = 0; column < BLOCK_METRICS; column++)
        json_unsigned(json, heap_metric_names[column], row->values[column]);
}

static void write_object(struct json *json, const struct object_row *object)
{
    json_text(json, "name", *object->name);
    json_unsigned(json, "pid", object->process->pid);
    write_site(json, object->site);
    write_number(json, "blocks", object->blocks.size, object->blocks.count);
    write_number(json, "size", object->blocks.size, object->blocks.size);
    json_unsigned(json, "touched", object->touched);
    write_number(json, "unobserved", object->blocks.size, object_unobserved(object));
    json_unsigned(json, "threads", object->threads);
    write_number(json, "lone_thread", object->lone_thread, object->lone_thread);
    JSON_ROWS (json, "parts", part, object->parts) {
        json_unsigned(json, "touched", part->bytes);
        json_unsigned(json, "tid", part->key.tid);
        json_unsigned(json, "numa_node", part->key.node);
        write_site(json, part->key.site);
        write_name(json, "domain", part->key.task ? part->key.task->domain : nullptr);
        write_name(json, "task", part->key.task ? part->key.task->name : nullptr);
    }
}

void report_memory_json(const struct report *report, struct json *json)
{
    struct memory_use use;
    if (!memory_use_make(&use, &report->summary.profile))
        return;
    json_open(json, "memory", '{');
    write_totals(json, &use.total);
    JSON_ROWS (json, "processes", each, use.processes) {
        json_unsigned(json, "pid", (*each)->pid);
        write_number(json, "rank", (*each)->rank >= 0, (uint64_t)(*each)->rank);
        write_totals(json, *each);
        json_signed(json, "peak_ns", (*each)->peak_time);
        json_unsigned(json, "workers", (*each)->workers);
    }
    JSON_ROWS (json, "functions", row, use.sites) {
        write_site(json, row->key.site);
        write_values(json, row);
    }
    JSON_ROWS (json, "tasks", row, use.tasks) {
        report_json_label(json, row->key.task);
        write_values(json, row);
    }
    JSON_ROWS (json, "objects", object, use.objects)
        write_object(json, object);
    json_close(json, '}');
    memory_use_free(&use);
}
