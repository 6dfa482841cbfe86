#include "cli/diff.h"

#include <math.h>

#include "cli/cli.h"

static const char *option_percent(const char *text, void *percent)
{
    char *end;
    double value = *(double *)percent = strtod(text, &end);
    bool whole = end > text && (!*end || strcmp(end + strspn(end, " "), "%") == 0);
    return whole && value >= 0 && isfinite(value) ? nullptr : "a percentage such as 10 or 2.5%";
}

/* Missing events make a program look faster than it is. */
static const char *flaw_of(const struct diff_side *side)
{
    const struct problems *problems = &side->recording.problems;
    return problems->lost_events    ? "lost events"
           : problems->lost_samples ? "lost samples"
           : problems->stop_cause   ? "stopped recording early"
           : problems->damaged      ? "is damaged"
           : side->running          ? "is still being recorded"
                                    : nullptr;
}

static bool any_gated(const diff_rows *rows)
{
    ARRAY_EACH (row, *rows)
        if (row->gated)
            return true;
    return false;
}

static const char *why_not_judged(struct diff *diff)
{
    struct pool *pool = &diff->sides[OLD].recording.pool;
    for (int side = OLD; side <= NEW; side++)
        if (flaw_of(&diff->sides[side]))
            return pool_format(pool, "%s %s", diff->sides[side].recording.folder, flaw_of(&diff->sides[side]))
                ->data;
    if (diff->sides[NEW].metric != diff->sides[NEW].cpu || any_gated(&diff->spans))
        return nullptr;
    if (diff->sides[OLD].spans.count && !diff->sides[NEW].spans.count)
        return pool_format(pool, "%s has no tasks", diff->sides[NEW].recording.folder)->data;
    return any_gated(&diff->functions) ? nullptr : "the recordings have no task or function in common";
}

static void name_failure(const struct comparison *comparison, const struct diff_row *row, bool is_span)
{
    const struct diff *diff = &comparison->diff;
    const struct metric *metric = diff->sides[NEW].metric;
    char *name;
    if (row == &diff->all_spans)
        name = format_string("time in tasks");
    else if (row == &diff->all_functions)
        name = format_string("%s", metric->index ? metric->name->data : "CPU time");
    else if (is_span)
        name = format_string("%s [%s] %s", kind_name(row->label->kind), row->label->domain->data,
                             row->label->name->data);
    else
        name = format_string("function %s", row->place->function->data);
    say("above %g%%: %.200s: %s", comparison->limit, name,
        row->change.old == 0 ? "from nothing" : show_change(&row->change).text);
    free(name);
}

/* Counts the rows above the limit, and says which the first `named` are. */
static size_t count_failures(const struct comparison *comparison, size_t named)
{
    const struct diff *diff = &comparison->diff;
    const diff_rows groups[] = {{(struct diff_row *)&diff->all_spans, 1},
                                diff->spans,
                                {(struct diff_row *)&diff->all_functions, 1},
                                diff->functions};
    size_t count = 0;
    for (size_t group = 0; group < COUNT_OF(groups); group++)
        ARRAY_EACH (row, groups[group])
            if (diff_row_exceeds(row, comparison->limit) && count++ < named)
                name_failure(comparison, row, groups[group].items == diff->spans.items);
    return count;
}

static size_t count_unsure(const struct comparison *comparison)
{
    size_t count = 0;
    ARRAY_EACH (row, comparison->diff.spans)
        count += row->gated && row->change.doubtful > 0 && change_percent(&row->change) > comparison->limit;
    return count;
}

static bool pass_gate(const struct comparison *comparison)
{
    enum { NAMED = 5 };
    size_t unsure = count_unsure(comparison);
    if (count_failures(comparison, NAMED) > NAMED)
        say("and %s more", show_count(comparison->failures - NAMED).text);
    if (comparison->refusal)
        return fail("cannot judge --fail-above: %s", comparison->refusal);
    if (unsure && !comparison->failures)
        say("warning: %s row%s grew by more than %g%% through waiting, as on a busy machine; record again to "
            "be sure",
            show_count(unsure).text, unsure == 1 ? "" : "s", comparison->limit);
    return !comparison->failures;
}

static bool compare(struct comparison *comparison)
{
    struct output output;
    if (!output_open(&output, nullptr))
        return false;
    bool made = diff_make(&comparison->diff, &comparison->filter), is_gate = !isnan(comparison->limit);
    if (made && is_gate) {
        comparison->failures = count_failures(comparison, 0);
        comparison->refusal = why_not_judged(&comparison->diff);
    }
    if (made)
        (comparison->json ? diff_json : diff_tables)(comparison, &output);
    bool done = output_close(&output, made) && (!is_gate || pass_gate(comparison));
    diff_free(&comparison->diff);
    return done;
}

int run_diff(const struct command *command, int count, char **arguments)
{
    struct comparison comparison = {.filter = NO_FILTER, .top = 20, .limit = NAN};
    const struct option_spec options[] = {
        {"json", 0, nullptr, "write one JSON object, with every row", option_switch, &comparison.json},
        {"fail-above", 0, "PERCENT",
         "exit 1 if anything grew by more than this and the noise, or a recording is not whole",
         option_percent, &comparison.limit},
        {"top", 'n', "ROWS", "rows in each table, or 0 for all; by default 20", option_count,
         &comparison.top},
        {0},
    };
    int first = options_parse(command, count, arguments, options, &comparison.filter, false);
    if (count - first != 2)
        usage_error(command, "expected two recordings, the old and the new");
    struct recording *old = &comparison.diff.sides[OLD].recording,
                     *new = &comparison.diff.sides[NEW].recording;
    bool done = recording_open(old, arguments[first]) && recording_open(new, arguments[first + 1]) &&
                compare(&comparison);
    recording_close(new);
    recording_close(old);
    return done ? EXIT_DONE : EXIT_FAILED;
}
