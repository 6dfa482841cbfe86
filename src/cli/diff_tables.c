#include <math.h>
#include <stdio.h>

#include "cli/diff.h"

const char *verdict_name(enum verdict verdict, bool of_time)
{
    static const char *const names[] = {"noise", "unsure", "more", "less", "appeared", "vanished"};
    return of_time && verdict == VERDICT_MORE   ? "slower"
           : of_time && verdict == VERDICT_LESS ? "faster"
                                                : names[verdict];
}

struct shown show_change(const struct change *change)
{
    struct shown shown = {"-"};
    double percent = change_percent(change);
    if (fabs(percent) < 999.5)
        snprintf(shown.text, sizeof shown.text, "%+.*f%%", fabs(percent) < 99.95, percent);
    else if (isfinite(percent)) /* as a factor */
        snprintf(shown.text, sizeof shown.text, fabs(percent) < 1e7 ? "%.0fx" : "%.0ex", percent / 100 + 1);
    return shown;
}

static enum style style_of(const struct change *change)
{
    switch (change->verdict) {
    case VERDICT_NOISE:
        return STYLE_FAINT;
    case VERDICT_UNSURE:
        return STYLE_WARNING;
    default:
        return change->new > change->old ? STYLE_BAD : STYLE_GOOD;
    }
}

#define CHANGE_COLUMNS "old", "new", "change", "~~noise", "<verdict"

/* `metric` is that of the amounts. The rest of a row within the noise is faint too. */
static void add_change(struct table *table, const struct change *change, const struct metric *metric)
{
    bool appeared = change->verdict == VERDICT_APPEARED, vanished = change->verdict == VERDICT_VANISHED;
    enum style rest = table->style = change->verdict == VERDICT_NOISE ? STYLE_FAINT : STYLE_PLAIN;
    table_number(table, appeared ? NOT_SHOWN : show_amount(change->old, *metric->unit, metric->real));
    table_number(table, vanished ? NOT_SHOWN : show_amount(change->new, *metric->unit, metric->real));
    table->style = style_of(change);
    table_number(table, appeared || vanished ? NOT_SHOWN : show_change(change));
    table->style = rest;
    table_number(table,
                 appeared || vanished ? NOT_SHOWN : show_amount(change->noise, *metric->unit, metric->real));
    table->style = style_of(change);
    table_text(table, text_of(verdict_name(change->verdict, metric_is_time(metric))));
    table->style = rest;
}

static void print_sums(const struct diff *diff, struct output *output)
{
    const struct diff_side *new = &diff->sides[NEW];
    struct table table = {"In all", COLUMNS(CHANGE_COLUMNS, "<what")};
    if (diff->all_spans.change.old + diff->all_spans.change.new > 0) {
        add_change(&table, &diff->all_spans.change, new->cpu);
        table_text(&table, TEXT("time in tasks"));
    }
    if (diff->has_samples) {
        add_change(&table, &diff->all_functions.change, new->metric);
        table_text(&table, new->metric == new->cpu ? TEXT("CPU time") : *new->metric->name);
    }
    table_print(&table, output);
}

static void print_spans(const struct comparison *comparison, struct output *output)
{
    struct table table = {"Tasks, by total time", COLUMNS(CHANGE_COLUMNS, "~count", "<name")};
    ARRAY_EACH (row, comparison->diff.spans) {
        if (report_is_clutter(row->label) || !table_next_row(&table, comparison->top))
            continue;
        uint64_t old = row->spans[OLD] ? row->spans[OLD]->durations.count : 0,
                 new = row->spans[NEW] ? row->spans[NEW]->durations.count : 0;
        struct shown counts = show_count(MAX(old, new));
        if (MIN(old, new) && old != new)
            snprintf(counts.text, sizeof counts.text, "%.17s -> %.17s", show_count(old).text,
                     show_count(new).text);
        add_change(&table, &row->change, comparison->diff.sides[NEW].cpu);
        table_number(&table, counts);
        report_add_label(&table, row->label, 0);
    }
    table_print(&table, output);
}

static void print_functions(const struct comparison *comparison, struct output *output)
{
    const struct diff_side *new = &comparison->diff.sides[NEW];
    char *title =
        format_string("Functions, by self %s", new->metric == new->cpu ? "time" : new->metric->name->data);
    struct table table = {title, COLUMNS(CHANGE_COLUMNS, "~~~<module", "<function")};
    ARRAY_EACH (row, comparison->diff.functions) {
        if ((row->change.old == 0 && row->change.new == 0) || !table_next_row(&table, comparison->top))
            continue;
        add_change(&table, &row->change, new->metric);
        table_text(&table, *row->place->module);
        table_text(&table, *row->place->function);
    }
    table_print(&table, output);
    free(title);
}

static void add_note(struct output *output, size_t *notes, enum style style, char *note)
{
    if (!(*notes)++)
        print_title(output, "Notes");
    print_styled(output, style, "  %s", note);
    free(note);
}

static void print_notes(const struct diff *diff, struct output *output)
{
    size_t notes = 0;
    bool unsure = diff->all_spans.change.verdict == VERDICT_UNSURE;
    for (const struct diff_side *side = diff->sides; side <= &diff->sides[NEW]; side++) {
        const struct problems *problems = &side->recording.problems;
        const char *folder = side->recording.folder;
        ARRAY_EACH (message, problems->messages)
            add_note(output, &notes, STYLE_WARNING, format_string("%s: %s", folder, (*message)->data));
        if (problems->lost_events)
            add_note(output, &notes, STYLE_BAD,
                     format_string("%s: events that were lost: %s", folder,
                                   show_count(problems->lost_events).text));
        if (problems->lost_samples)
            add_note(output, &notes, STYLE_BAD,
                     format_string("%s: samples that were lost: %s", folder,
                                   show_count(problems->lost_samples).text));
        if (side->running)
            add_note(output, &notes, STYLE_WARNING, format_string("%s is still being recorded", folder));
        if (side->unfinished)
            add_note(
                output, &notes, STYLE_PLAIN,
                format_string("%s: spans left unfinished: %s", folder, show_count(side->unfinished).text));
    }
    ARRAY_EACH (row, diff->functions)
        unsure |= row->change.verdict == VERDICT_UNSURE;
    ARRAY_EACH (row, diff->spans)
        unsure |= row->change.verdict == VERDICT_UNSURE;
    if (unsure)
        add_note(output, &notes, STYLE_PLAIN,
                 format_string("unsure: the time went to waiting or spinning. That may be the program's "
                               "doing, but a busy machine does the same."));
    if (!diff->has_samples && (diff->sides[OLD].functions.count || diff->sides[NEW].functions.count))
        add_note(output, &notes, STYLE_PLAIN,
                 format_string("Only one of the recordings was sampled, so functions are not compared."));
    if (!diff->spans.count && !diff->functions.count)
        add_note(output, &notes, STYLE_PLAIN,
                 format_string("There is nothing to compare; `ittprof report` says why."));
}

void diff_tables(const struct comparison *comparison, struct output *output)
{
    const struct diff *diff = &comparison->diff;
    print_line(output, "From %s to %s", diff->sides[OLD].recording.folder, diff->sides[NEW].recording.folder);
    print_sums(diff, output);
    print_spans(comparison, output);
    print_functions(comparison, output);
    print_notes(diff, output);
}
