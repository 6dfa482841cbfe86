/* The tables of a report that come from samples. */
#include "cli/report.h"
#include "cli/table.h"

static struct shown show_weight(const struct metric *metric, long double weight)
{
    return show_amount(weight, *metric->unit, metric->real);
}

static void add_share(struct table *table, const struct report *report, long double weight, long double whole)
{
    table_number(table, show_weight(report->summary.profile.metric, weight));
    table_number(table, whole != 0 ? show_percent((double)(100 * weight / whole)) : NOT_SHOWN);
}

static void add_weight(struct table *table, const struct report *report, long double weight)
{
    add_share(table, report, weight, report->summary.profile.metric->total);
}

static void add_place(struct table *table, const struct place *place, uint32_t depth)
{
    table_text(table, *place->module);
    table_parts(table, (struct text[CELL_PARTS]){[PART_NAME] = *place->function}, depth);
}

static void print_flat(const struct report *report, const struct context *context, bool lines,
                       struct output *output)
{
    struct table table = {lines ? "Source lines" : "Functions",
                          lines ? COLUMNS("self", "%", "~total", "~~%", "<line", "~~~<module", "<function")
                                : COLUMNS("self", "%", "total", "~~%", "~<module", "<function")};
    place_rows rows = context_flat(context);
    ARRAY_EACH (row, rows) {
        /* Mere callers would fill a short table with zeros. */
        if (!table_next_row(&table, report->top) || (report->top && row->weight.self == 0))
            continue;
        add_weight(&table, report, row->weight.self);
        add_weight(&table, report, row->weight.total);
        if (lines) {
            const struct place *place = row->place;
            char *line = format_string("%s:%lu", basename(place->file->data), place->line);
            table_text(&table, place->line ? text_of(line) : TEXT("-"));
            free(line);
        }
        add_place(&table, row->place, 0);
    }
    free(rows.items);
    table_print(&table, output);
}

static void print_tasks(const struct report *report, struct output *output)
{
    /* So that the table is about as long as the others. */
    size_t task_limit = report->top ? (report->top + 3) / 4 : SIZE_MAX, function_limit = task_limit;
    struct table table = {"Code inside tasks",
                          COLUMNS("sampled", "%", "~<module", "<task, and its functions")};
    task_codes tasks = context_tasks(&report->context, report->summary.recording);
    ARRAY_EACH (task, tasks) {
        table.rows += 1 + task->functions.count;
        if ((size_t)(task - tasks.items) >= task_limit)
            continue;
        add_weight(&table, report, task->weight.total);
        table_text(&table, no_text);
        report_add_label(&table, task->label, 0);
        for (size_t i = 0; i < MIN(task->functions.count, function_limit); i++) {
            add_share(&table, report, task->functions.items[i].weight.self, task->weight.total);
            add_place(&table, task->functions.items[i].place, 2);
        }
    }
    task_codes_free(&tasks);
    table_print(&table, output);
}

static int compare_weights(const void *left, const void *right)
{
    return ORDER(*(const long double *)right, *(const long double *)left);
}

/* The least total among the `*room` largest nodes. Leaves in `room` how many of them have just that. */
static long double least_shown(const struct call_tree *tree, size_t *room)
{
    size_t count = tree->weights.count - 1;
    if (!*room || *room >= count) {
        *room = count;
        return -__builtin_infl();
    }
    long double *totals = memory_resize(nullptr, count, sizeof *totals);
    for (size_t i = 0; i < count; i++)
        totals[i] = tree->weights.items[i + 1].total;
    qsort(totals, count, sizeof *totals, compare_weights);
    long double least = totals[*room - 1];
    *room -= LOWER_BOUND(i, count, totals[i] > least);
    free(totals);
    return least;
}

static void print_calls(const struct report *report, const struct call_tree *tree, bool top_down,
                        struct output *output)
{
    struct table table = {
        top_down ? "Calls, top-down" : "Calls, bottom-up",
        top_down ? COLUMNS("total", "%", "~self", "~~~%", "~~<module", "<function, and what it calls")
                 : COLUMNS("self", "%", "~<module", "<function, and its callers"),
        tree->weights.count - 1};
    size_t room = TREE_ROWS_PER_ROW * report->top;
    long double least = least_shown(tree, &room);
    for (uint32_t node = 0, depth = 0; (node = trie_next(&tree->paths, node, &depth));) {
        struct weight weight = tree->weights.items[node];
        if (weight.total < least || (weight.total == least && !room))
            continue;
        room -= weight.total == least;
        add_weight(&table, report, weight.total);
        if (top_down)
            add_weight(&table, report, weight.self);
        add_place(&table, &report->context.places.items[tree->paths.nodes.items[node].item], depth - 1);
    }
    table_print(&table, output);
}

void report_profile_heading(const struct report *report, struct output *output)
{
    const struct sampling *sampling = report->summary.recording->sampling;
    const struct metric *metric = report->summary.profile.metric, *cpu = sampling->metrics.items[0];
    if (metric != cpu) {
        print_line(output, "%s%s%s%s: %s in %s sample%s", metric->name->data,
                   metric->unit->length ? " (" : "", metric->unit->data, metric->unit->length ? ")" : "",
                   show_weight(metric, metric->total).text, show_count(metric->count).text,
                   metric->count == 1 ? "" : "s");
    } else if (cpu->total != 0) {
        print_line(output, "%s of CPU time in %s sample%s, at %.0f Hz (%lu asked); %s partial",
                   show_weight(cpu, cpu->total).text, show_count(cpu->count).text, cpu->count == 1 ? "" : "s",
                   metric_rate(cpu), sampling->rate, show_count(cpu->partial).text);
    }
}

static void print_metrics(const struct report *report, struct output *output)
{
    const struct sampling *sampling = report->summary.recording->sampling;
    struct table table = {"Metrics, for --metric", COLUMNS("total", "samples", "<unit", "<name")};
    ARRAY_EACH (metric, sampling->metrics) {
        if (sampling->metrics.count == 1 || !table_next_row(&table, report->top))
            continue;
        table_number(&table, show_weight(*metric, (*metric)->total));
        table_number(&table, show_count((*metric)->count));
        table_text(&table, *(*metric)->unit);
        table_text(&table, *(*metric)->name);
    }
    table_print(&table, output);
}

void report_profile_tables(const struct report *report, struct output *output)
{
    if (!report->top_down && !report->bottom_up && !report->lines) {
        print_tasks(report, output);
        print_flat(report, &report->context, false, output);
    }
    if (report->top_down)
        print_calls(report, &report->context.tree, true, output);
    if (report->bottom_up)
        print_calls(report, &report->callers, false, output);
    if (report->lines)
        print_flat(report, &report->line_context, true, output);
    print_metrics(report, output);
}
