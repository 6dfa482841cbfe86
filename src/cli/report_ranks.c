/* The parts of a report that compare ranks, and what it says about hosts. */
#include "cli/report.h"
#include "cli/report_json.h"

struct hosts {
    size_t count;
    uint32_t job_size;
    bool aligned; /* not all have the clock that the run started on */
};

static struct hosts hosts_of(const struct report *report)
{
    struct host {
        const struct text *key;
    };
    const struct recording *recording = report->summary.recording;
    struct map names = MAP_OF(struct host);
    struct hosts hosts = {};
    ARRAY_EACH (facts, recording->facts)
        if (facts->sound && file_is_wanted(facts, &report->filter)) {
            map_get(&names, &facts->host);
            hosts.job_size = MAX(hosts.job_size, facts->job_size);
            hosts.aligned |= facts->boot != recording->start.boot;
        }
    hosts.count = names.count;
    map_clear(&names);
    return hosts;
}

static uint64_t whole_ns(long double time)
{
    return (uint64_t)MIN(time + 0.5L, UINT64_MAX);
}

/* Tasks have no `metric`. */
static struct shown show_part(const struct metric *metric, long double amount)
{
    return metric ? show_amount(amount, *metric->unit, metric->real) : show_time(whole_ns(amount));
}

static void print_cause(const struct spread_row *row, const struct metric *metric, struct output *output)
{
    const struct label *label = row ? row->key.label : nullptr;
    if (row)
        print_line(output, "  %s more than the mean in the %s %s",
                   show_part(metric, row->self.max - row->self.mean).text, label ? "task" : "function",
                   (label ? label->name : row->key.function)->data);
}

void report_ranks_heading(const struct report *report, struct output *output)
{
    const struct ranks *ranks = &report->summary.ranks;
    struct hosts hosts = hosts_of(report);
    const char *plural = hosts.count == 1 ? "" : "s", *clocks = hosts.aligned     ? ", aligned by wall clock"
                                                                : hosts.count > 1 ? ", which share one clock"
                                                                                  : "";
    if (ranks->each.count && ranks->each.count < hosts.job_size)
        print_line(output, "%s of the job's %s ranks, on %s host%s%s", show_count(ranks->each.count).text,
                   show_count(hosts.job_size).text, show_count(hosts.count).text, plural, clocks);
    else if (ranks->each.count)
        print_line(output, "%s rank%s on %s host%s%s", show_count(ranks->each.count).text,
                   ranks->each.count == 1 ? "" : "s", show_count(hosts.count).text, plural, clocks);
    else if (*clocks)
        print_line(output, "%s host%s%s", show_count(hosts.count).text, plural, clocks);
    if (ranks->slow) {
        print_styled(output, STYLE_WARNING, "The slow rank is %d, on %s", ranks->slow->rank,
                     ranks->slow->host->data);
        print_cause(ranks->slow_task, nullptr, output);
        print_cause(ranks->slow_function, report->summary.profile.metric, output);
    } else if (ranks->each.count > 1) {
        print_line(output, "No rank stands out as slow");
    }
}

static void add_spread(struct table *table, const struct spread *spread, const struct metric *metric)
{
    table_number(table, show_part(metric, spread->min));
    table_number(table, show_part(metric, spread->mean));
    table_number(table, show_part(metric, spread->max));
    table_number(table, show_id(spread->max_rank));
}

static int compare_work(const void *left, const void *right)
{
    const struct rank_row *a = left, *b = right;
    return a->work != b->work ? ORDER(b->work, a->work) : ORDER(a->rank, b->rank);
}

static void print_each(const struct report *report, struct output *output)
{
    const struct ranks *ranks = &report->summary.ranks;
    struct table table = {"Ranks", COLUMNS("work", "waiting", "rank", "<host")};
    ARRAY(struct rank_row) rows = {};
    ARRAY_EACH (row, ranks->each)
        *ARRAY_ADD(rows) = *row;
    ARRAY_SORT(rows, compare_work);
    ARRAY_EACH (row, rows) {
        if (!table_next_row(&table, report->top))
            continue;
        table_number(&table, show_time(row->work));
        table_number(&table, show_time(row->wait));
        table_number(&table, show_id(row->rank));
        table_text(&table, *row->host);
    }
    free(rows.items);
    table_print(&table, output);
}

void report_ranks_tables(const struct report *report, struct output *output)
{
    const struct ranks *ranks = &report->summary.ranks;
    if (ranks->each.count < 2)
        return;
    print_each(report, output);
    struct table tasks = {"Tasks over ranks, total", COLUMNS("min", "mean", "max", "in rank", "<name")};
    ARRAY_EACH (row, ranks->tasks) {
        if (!table_next_row(&tasks, report->top))
            continue;
        add_spread(&tasks, &row->total, nullptr);
        report_add_label(&tasks, row->key.label, 0);
    }
    table_print(&tasks, output);
    struct table functions = {"Functions over ranks, self",
                              COLUMNS("min", "mean", "max", "in rank", "~<module", "<function")};
    ARRAY_EACH (row, ranks->functions) {
        if (!table_next_row(&functions, report->top))
            continue;
        add_spread(&functions, &row->self, report->summary.profile.metric);
        table_text(&functions, *row->key.module);
        table_text(&functions, *row->key.function);
    }
    table_print(&functions, output);
}

static void write_spread(struct json *json, const char *key, const struct spread *spread,
                         const struct metric *metric)
{
    static const char *const keys[][3] = {{"min_ns", "mean_ns", "max_ns"}, {"min", "mean", "max"}};
    long double values[] = {spread->min, spread->mean, spread->max};
    json_open(json, key, '{');
    for (size_t i = 0; i < COUNT_OF(values); i++)
        report_json_weight(json, keys[metric->index != 0][i], metric,
                           metric->real ? values[i] : values[i] + (values[i] < 0 ? -0.5L : 0.5L));
    json_signed(json, "max_rank", spread->max_rank);
    json_close(json, '}');
}

static void write_name(struct json *json, const struct spread_row *row)
{
    if (row->key.label) {
        report_json_label(json, row->key.label);
    } else {
        json_text(json, "name", *row->key.function);
        json_text(json, "module", *row->key.module);
    }
}

static void write_row(struct json *json, const struct spread_row *row, const struct metric *metric)
{
    write_name(json, row);
    json_unsigned(json, "ranks", row->ranks);
    write_spread(json, "total", &row->total, metric);
    write_spread(json, "self", &row->self, metric);
}

static void write_cause(struct json *json, const char *key, const struct spread_row *row)
{
    if (!row) {
        json_null(json, key);
        return;
    }
    json_open(json, key, '{');
    write_name(json, row);
    json_close(json, '}');
}

void report_ranks_json(const struct report *report, struct json *json)
{
    const struct ranks *ranks = &report->summary.ranks;
    struct hosts hosts = hosts_of(report);
    json_open(json, "hosts", '{');
    json_unsigned(json, "count", hosts.count);
    json_raw(json, "aligned_by", hosts.aligned ? TEXT("\"wall clock\"") : TEXT("null"));
    json_close(json, '}');
    if (!ranks->each.count) {
        json_null(json, "ranks");
        return;
    }
    json_open(json, "ranks", '{');
    json_unsigned(json, "count", ranks->each.count);
    json_unsigned(json, "launched", MAX(hosts.job_size, ranks->each.count));
    json_raw(json, "slow_rank", ranks->slow ? text_of(show_id(ranks->slow->rank).text) : TEXT("null"));
    write_cause(json, "slow_task", ranks->slow_task);
    write_cause(json, "slow_function", ranks->slow_function);
    JSON_ROWS (json, "each", row, ranks->each) {
        json_signed(json, "rank", row->rank);
        json_text(json, "host", *row->host);
        json_unsigned(json, "work_ns", row->work);
        json_unsigned(json, "wait_ns", row->wait);
    }
    JSON_ROWS (json, "tasks", row, ranks->tasks)
        write_row(json, row, &(struct metric){});
    JSON_ROWS (json, "functions", row, ranks->functions)
        write_row(json, row, report->summary.profile.metric);
    json_close(json, '}');
}
