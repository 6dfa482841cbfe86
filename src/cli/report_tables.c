#include <stdio.h>

#include "cli/report.h"
#include "cli/table.h"
#include "reader/openmp.h"

bool report_is_clutter(const struct label *label)
{
    return label->kind == KIND_FRAME ? openmp_is_stretch(label->domain)
                                     : label->kind == KIND_EVENT && openmp_is_greeting(label->name);
}

static bool is_openmp_frame(const struct label *label)
{
    struct openmp_place place;
    return label->kind == KIND_FRAME && openmp_parse_frame(label->domain, &place);
}

void report_add_label(struct table *table, const struct label *label, size_t depth)
{
    const struct tracepoint *site = label->tracepoint;
    bool plain = label->kind == KIND_TASK;
    const char *kind = is_openmp_frame(label) ? "OpenMP region" : kind_name(label->kind);
    char *split = label->detail ? format_string("%s: %s", label->name->data, label->detail->data) : nullptr,
         *source = site && site->file->length
                       ? format_string(" at %s:%u", basename(site->file->data), site->line)
                       : nullptr,
         *after = format_string("%s%s%s%s", plain ? "" : " (", plain ? "" : kind, plain ? "" : ")",
                                source ? source : "");
    /* A frame's domain is its name. */
    table_parts(table,
                (struct text[]){label->kind == KIND_FRAME ? no_text : *label->domain,
                                split ? text_of(split) : *label->name, text_of(after)},
                depth);
    free(after);
    free(source);
    free(split);
}

static void add_totals(struct table *table, const struct totals *totals)
{
    table_number(table, show_time(totals->total));
    table_number(table, show_time(totals->self));
    table_number(table, show_count(totals->count));
}

static bool has_own_table(const struct report *report, const struct label *label)
{
    return label->kind == KIND_WAIT || (report->summary.openmp.count && is_openmp_frame(label));
}

static void print_spans(struct report *report, struct output *output)
{
    struct table table = {
        "Tasks", COLUMNS("total", "self", "count", "~~~~min", "~median", "~~p99", "~~~max", "<name")};
    ARRAY_EACH (row, report->summary.spans) {
        if (has_own_table(report, row->label) || report_is_clutter(row->label) ||
            !table_next_row(&table, report->top))
            continue;
        struct durations *durations = &row->durations;
        uint64_t times[] = {durations->min, durations_percentile(durations, 50),
                            durations_percentile(durations, 99), durations->max};
        add_totals(&table, &row->totals);
        for (size_t i = 0; i < COUNT_OF(times); i++)
            table_number(&table, durations->count ? show_time(times[i]) : NOT_SHOWN);
        report_add_label(&table, row->label, 0);
    }
    table_print(&table, output);
}

static void print_tree(const struct report *report, struct output *output)
{
    struct table table = {"Tasks, nested", COLUMNS("total", "self", "count", "<name"), .indent = 2};
    ARRAY_EACH (row, report->summary.tree) {
        if (!table_next_row(&table, TREE_ROWS_PER_ROW * report->top))
            continue;
        add_totals(&table, &row->totals);
        report_add_label(&table, row->label, row->depth);
    }
    table_print(&table, output);
}

static void print_openmp(const struct report *report, struct output *output)
{
    struct table table = {"OpenMP regions", COLUMNS("total", "count", "~threads", "~~barrier wait",
                                                    "imbalance", "~~~iterations", "~~<schedule", "<region")};
    ARRAY_EACH (row, report->summary.openmp) {
        if (!table_next_row(&table, report->top))
            continue;
        table_number(&table, show_time(row->total));
        table_number(&table, show_count(row->count));
        table_number(&table, show_count(row->threads));
        table_number(&table, show_time(row->barrier_wait));
        table_number(&table, show_percent(openmp_imbalance_percent(row)));
        table_number(&table, row->schedules ? show_count(row->iterations / row->count) : NOT_SHOWN);
        table_text(&table,
                   row->schedules ? openmp_schedules((char[SCHEDULES_ROOM]){0}, row->schedules) : TEXT("-"));
        table_text(&table, *row->key->name);
    }
    table_print(&table, output);
}

static void print_sync(const struct report *report, struct output *output)
{
    struct table table = {"Waits",
                          COLUMNS("waited", "waits", "~longest", "~~held", "~~~holds", "<type", "<object")};
    ARRAY_EACH (row, report->summary.sync) {
        /* An address that nobody named or waited on says nothing. */
        if ((!row->waits && strncmp(row->key.name->data, "0x", 2) == 0) ||
            !table_next_row(&table, report->top))
            continue;
        table_number(&table, show_time(row->wait));
        table_number(&table, show_count(row->waits));
        table_number(&table, show_time(row->longest_wait));
        table_number(&table, show_time(row->hold));
        table_number(&table, show_count(row->holds));
        table_text(&table, *row->key.type);
        table_text(&table, *row->key.name);
    }
    table_print(&table, output);
}

static struct text context_of(const struct value_row *row, const char *key)
{
    for (const struct attribute *item = row->context; item; item = item->next)
        if (!key || strcmp(item->key->data, key) == 0)
            return item->value;
    return no_text;
}

static struct shown show_value(const struct value_row *row, uint64_t bits)
{
    struct shown shown = {"-"};
    struct text unit = context_of(row, "units");
    if (row->count && (text_equal(unit, TEXT("bytes")) || text_equal(unit, TEXT("ns"))))
        return show_amount(value_number(bits, row->key.type), unit, true);
    if (row->count && value_is_real(row->key.type))
        snprintf(shown.text, sizeof shown.text, "%Lg", value_number(bits, row->key.type));
    else if (row->count)
        *put_value(shown.text, bits, row->key.type) = 0;
    return shown;
}

static void add_value_cells(struct table *table, const struct value_row *row)
{
    if (row->key.class == VALUES_COUNTER) {
        table_number(table, show_value(row, row->last));
        table_number(table, show_value(row, row->min));
        table_number(table, show_value(row, row->max));
        table_text(table, context_of(row, "units"));
    } else if (row->key.class == VALUES_HEAP) {
        table_number(table, show_bytes(row->bytes));
        table_number(table, show_count(row->frees));
    }
    report_add_label(table, &(struct label){row->key.domain, row->key.name, .kind = KIND_TASK}, 0);
    if (row->key.class == VALUES_HISTOGRAM || row->key.class == VALUES_METADATA)
        table_text(table, context_of(row, row->key.class == VALUES_HISTOGRAM ? "y" : nullptr));
}

static void print_values(const struct report *report, struct output *output)
{
    struct table tables[VALUE_CLASSES] = {
        {"Counters", COLUMNS("~changes", "last", "min", "max", "<unit", "<name")},
        {"Histograms", COLUMNS("count", "<name", "<latest")},
        {"Metadata outside tasks", COLUMNS("count", "<key", "<latest")},
        {"Allocators", COLUMNS("blocks", "bytes", "freed", "<function")},
    };
    for (size_t class = 0; class < VALUE_CLASSES; class++) {
        ARRAY_EACH (row, report->summary.values.sorted[class]) {
            if (!table_next_row(&tables[class], report->top))
                continue;
            table_number(&tables[class], show_count(row->count));
            add_value_cells(&tables[class], row);
        }
        table_print(&tables[class], output);
    }
}

struct thread_line {
    const struct process *process;
    const struct thread_row *thread;
};

static int compare_threads(const void *left, const void *right)
{
    const struct thread_row *a = ((const struct thread_line *)left)->thread,
                            *b = ((const struct thread_line *)right)->thread;
    int order = a->busy != b->busy ? ORDER(b->busy, a->busy) : ORDER(b->cpu, a->cpu);
    return order ? order : ORDER(a->tid, b->tid);
}

static void print_threads(const struct report *report, struct output *output)
{
    bool ranks = false;
    ARRAY_EACH (row, report->summary.processes)
        ranks |= row->process.rank >= 0;
    const char *const *columns =
        COLUMNS("rank", "cpu", "in tasks", "~waiting", "~~tasks", "~~~pid", "tid", "~<process", "<thread");
    struct table table = {"Threads", columns + !ranks};
    ARRAY(struct thread_line) lines = {};
    ARRAY_EACH (row, report->summary.processes)
        ARRAY_EACH (thread, row->threads)
            if (thread->tasks || thread->waiting || thread->cpu)
                *ARRAY_ADD(lines) = (struct thread_line){&row->process, thread};
    ARRAY_SORT(lines, compare_threads);
    ARRAY_EACH (line, lines) {
        if (!table_next_row(&table, report->top))
            continue;
        if (ranks)
            table_number(&table, line->process->rank < 0 ? NOT_SHOWN : show_id(line->process->rank));
        table_number(&table, line->thread->cpu ? show_time(line->thread->cpu) : NOT_SHOWN);
        table_number(&table, show_time(line->thread->busy));
        table_number(&table, show_time(line->thread->waiting));
        table_number(&table, show_count(line->thread->tasks));
        table_number(&table, show_id(line->process->pid));
        table_number(&table, show_id(line->thread->tid));
        table_text(&table, *line->process->command);
        table_text(&table, *line->thread->name);
    }
    free(lines.items);
    table_print(&table, output);
}

static void print_heading(const struct summary *summary, struct output *output)
{
    size_t threads = 0, running = 0, processes = summary->processes.count;
    int64_t end = 0;
    ARRAY_EACH (row, summary->processes) {
        end = MAX(end, row->process.end);
        threads += row->threads.count;
        running += row->process.live;
    }
    /* Filters let the reader skip records, and the last may be among them. */
    bool timed = end && !filter_is_set(summary->filter);
    print_line(output, "%s: %s process%s, %s thread%s%s%s%s", summary->recording->folder,
               show_count(processes).text, processes == 1 ? "" : "es", show_count(threads).text,
               threads == 1 ? "" : "s", timed ? ", " : "", timed ? show_time((uint64_t)end).text : "",
               running ? ", still running" : "");
}

static void print_notes(const struct summary *summary, struct output *output)
{
    const struct problems *problems = &summary->recording->problems;
    uint64_t unfinished = 0;
    ARRAY_EACH (row, summary->spans)
        unfinished += row->totals.unfinished;
    const struct {
        uint64_t count;
        const char *what;
        enum style style;
    } notes[] = {
        {problems->lost_events, "Events that were lost", STYLE_BAD},
        {problems->lost_samples, "Samples that were lost", STYLE_BAD},
        {unfinished, "Spans left unfinished, counted up to their process's last record"},
        {problems->stray_ends, "Ends without a begin, which closed nothing"},
        {problems->odd_calls, "Calls with NULL or odd arguments"},
        {summary->code.count, "JIT methods and modules, listed by --json"},
    };
    bool lacks_workers = summary->filter->task && summary->openmp.count,
         any = problems->messages.count || lacks_workers;
    for (size_t i = 0; i < COUNT_OF(notes); i++)
        any |= notes[i].count > 0;
    if (any)
        print_title(output, "Notes");
    ARRAY_EACH (message, problems->messages)
        print_styled(output, STYLE_WARNING, "  %s", (*message)->data);
    if (lacks_workers)
        print_line(output,
                   "  With --task, samples count only on threads that are in such a task. OpenMP's regions "
                   "are not tasks, and its workers are not in the task that starts them");
    for (size_t i = 0; i < COUNT_OF(notes); i++)
        if (notes[i].count)
            print_styled(output, notes[i].style, "  %s: %s", notes[i].what, show_count(notes[i].count).text);
}

void report_tables(struct report *report, struct output *output)
{
    print_heading(&report->summary, output);
    report_profile_heading(report, output);
    report_ranks_heading(report, output);
    if (report->tree)
        print_tree(report, output);
    else
        print_spans(report, output);
    report_xpti_tables(report, output);
    print_openmp(report, output);
    print_sync(report, output);
    report_memory_tables(report, output);
    report_profile_tables(report, output);
    report_ranks_tables(report, output);
    print_values(report, output);
    print_threads(report, output);
    print_notes(&report->summary, output);
}
