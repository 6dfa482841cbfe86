/* The tables of a report that come from `record --memory`. */
#include "analysis/memory_use.h"
#include "cli/report.h"

static void add_site(struct table *table, struct call_site site)
{
    table_text(table, site.function ? *site.function->function : TEXT("-"));
    table_text(table, site.caller ? *site.caller->function : TEXT("-"));
}

static void print_processes(const struct report *report, const struct memory_use *use, struct output *output)
{
    struct table table = {
        use->total.grain ? "Memory, estimated from samples; --memory=all is exact" : "Memory",
        COLUMNS("allocated", "~allocations", "peak", "~~at", "leaked", "~blocks", "touched", "pid")};
    ARRAY_EACH (each, use->processes) {
        const struct heap_process *process = *each;
        if (!table_next_row(&table, report->top))
            continue;
        table_number(&table, show_bytes(process->allocated));
        table_number(&table, show_count(process->allocations));
        table_number(&table, show_bytes(process->peak));
        table_number(&table, show_time((uint64_t)MAX(process->peak_time, 0)));
        table_number(&table, show_bytes(process->leaked));
        table_number(&table, show_count(process->leaked_blocks));
        table_number(&table, process->watched ? show_bytes(process->touched) : NOT_SHOWN);
        table_number(&table, show_id(process->pid));
    }
    table_print(&table, output);
}

/* Several tables share the room of one. */
static bool next_short_row(struct table *table, const struct report *report)
{
    return table_next_row(table, report->top - report->top / 2);
}

static void add_values(struct table *table, const struct use_row *row)
{
    for (size_t column = 0; column < BLOCK_METRICS; column++)
        table_number(table, (column == OF_ALLOCATIONS ? show_count : show_bytes)(row->values[column]));
}

static void print_sites(const struct report *report, struct memory_use *use, const char *title,
                        enum heap_metric column, struct output *output)
{
    struct table table = {
        title, COLUMNS("allocated", "~~allocations", "at peak", "leaked", "<function", "~<caller")};
    use_rows_sort(&use->sites, column);
    ARRAY_EACH (row, use->sites) {
        if (!row->values[column] || !next_short_row(&table, report))
            continue;
        add_values(&table, row);
        add_site(&table, row->key.site);
    }
    table_print(&table, output);
}

static void print_tasks(const struct report *report, const struct memory_use *use, struct output *output)
{
    struct table table = {"Memory by task",
                          COLUMNS("allocated", "~allocations", "at peak", "leaked", "<task")};
    ARRAY_EACH (row, use->tasks) {
        if (!next_short_row(&table, report))
            continue;
        add_values(&table, row);
        report_add_label(&table, row->key.task, 0);
    }
    table_print(&table, output);
}

static void print_objects(const struct report *report, const struct memory_use *use, struct output *output)
{
    struct table table = {"Data objects, and who touched them first",
                          COLUMNS("size", "touched", "unobserved", "threads", "~~nodes", "<object",
                                  "~<allocated in", "~<mostly touched in", "~~~<its caller", "~~~<task")};
    ARRAY_EACH (object, use->objects) {
        if (!next_short_row(&table, report))
            continue;
        const struct touch_row most = object->parts.count ? object->parts.items[0] : (struct touch_row){};
        table.style = object->lone_thread ? STYLE_WARNING : STYLE_PLAIN;
        table_number(&table, object->blocks.size ? show_bytes(object->blocks.size) : NOT_SHOWN);
        table_number(&table, show_bytes(object->touched));
        table_number(&table, object->blocks.size ? show_bytes(object_unobserved(object)) : NOT_SHOWN);
        table_number(&table, show_count(object->threads));
        table_number(&table, show_count(object->nodes));
        table_text(&table, *object->name);
        table_text(&table, object->site.function ? *object->site.function->function : TEXT("-"));
        add_site(&table, most.key.site);
        if (most.key.task)
            report_add_label(&table, most.key.task, 0);
        else
            table_text(&table, TEXT("-"));
    }
    table_print(&table, output);
}

static void print_findings(const struct report *report, const struct memory_use *use, struct output *output)
{
    struct table count = {};
    ARRAY_EACH (object, use->objects) {
        if (!object->lone_thread || !next_short_row(&count, report))
            continue;
        const struct place *from = object->site.function, *in = object->parts.items[0].key.site.function;
        if (count.rows == 1)
            print_title(output, "Touched first by one thread, so on one NUMA node");
        print_styled(output, STYLE_WARNING,
                     "%s%s%s: thread %u touched %s first, in %s, while the work runs on %u threads",
                     object->name->data, from ? " from " : "", from ? from->function->data : "",
                     object->lone_thread, show_bytes(object->touched).text, in ? in->function->data : "-",
                     object->process->workers);
    }
}

void report_memory_tables(const struct report *report, struct output *output)
{
    struct memory_use use;
    if (!memory_use_make(&use, &report->summary.profile))
        return;
    print_processes(report, &use, output);
    print_tasks(report, &use, output);
    print_sites(report, &use, "Allocated", OF_ALLOCATED, output);
    print_sites(report, &use, "Held at the peak", OF_PEAK, output);
    print_sites(report, &use, "Leaked: still held at the end", OF_LEAKED, output);
    print_objects(report, &use, output);
    print_findings(report, &use, output);
    memory_use_free(&use);
}
