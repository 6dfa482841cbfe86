#include "cli/report.h"

static bool is_empty(const struct summary *summary)
{
    return !summary->spans.count && !summary->sync.count && !summary->values.rows.count &&
           (!summary->code.count || filter_is_set(summary->filter)); /* which lets all code through */
}

static const char *why_empty(const struct report *report)
{
    const struct recording *recording = report->summary.recording;
    bool sampled = report->summary.profile.tallies.count;
    if (recording->problems.lost_events ||
        (recording->problems.messages.count && !recording->sampling->bystanders && !sampled))
        return nullptr; /* the messages say why */
    if (recording->files.count == recording->sampling->bystanders)
        return "no process made an ITT call. Programs built on TBB, oneDNN or LLVM's OpenMP do, and SYCL "
               "programs report through XPTI (docs/xpti.md); GCC's OpenMP does not, so try "
               "LD_PRELOAD=libomp.so.5; a static or setuid program, or one started with a cleared "
               "environment, cannot load a collector. docs/itt.md lists the known libraries";
    if (report->filter.task)
        return "nothing matches the filters; --task takes a whole name without its [domain], or a glob "
               "such as '*solve*'";
    if (filter_is_set(&report->filter))
        return sampled ? "none matches the filters" : "nothing matches the filters; try without them";
    if (recording->started_paused && !sampled)
        return "the recording is paused; `ittprof control DIR resume` resumes it";
    return "the program connected but sent no tasks. Some libraries need a switch, such as "
           "ONEDNN_ITT_TASK_LEVEL=2; docs/itt.md lists them. Check also `record --domains`, and whether the "
           "program calls __itt_pause";
}

static void explain(struct report *report)
{
    struct recording *recording = report->summary.recording;
    const char *why = is_empty(&report->summary) ? why_empty(report) : nullptr;
    bool split = false;
    ARRAY_EACH (row, report->summary.spans)
        split |= row->label->detail != nullptr;
    if (why)
        recording_problem(
            recording, "%s, because %s",
            report->summary.profile.tallies.count ? "there are no tasks" : "there is nothing to show", why);
    else if (report->filter.split_by && !split)
        recording_problem(recording,
                          "no span has metadata with the key '%s'; formatted metadata, as oneDNN 3 "
                          "sends, has the key 'metadata'",
                          report->filter.split_by);
}

static void make_profiles(struct report *report)
{
    context_make(&report->context, &report->summary.profile, false);
    if (report->lines)
        context_make(&report->line_context, &report->summary.profile, true);
    if (report->bottom_up) {
        report->callers = call_tree_invert(&report->context.tree);
        call_tree_sort(&report->callers);
    }
    if (report->top_down)
        call_tree_sort(&report->context.tree);
}

bool report_make(struct report *report, struct recording *recording)
{
    struct team team = report->team ? *report->team : team_of_forks(report->jobs, recording, &report->filter);
    summary_start(&report->summary, recording, &report->filter, report->tree);
    report->summary.overview = report->overview;
    if (!workers_read(&team, &report->summary))
        return false;
    summary_finish(&report->summary);
    if (!recording_has_metric(recording, report->filter.metric))
        return false;
    make_profiles(report);
    explain(report);
    return true;
}

void report_free(struct report *report)
{
    call_tree_free(&report->callers);
    context_free(&report->line_context);
    context_free(&report->context);
    summary_free(&report->summary);
}

static bool write_report(struct report *report, struct recording *recording)
{
    struct output output;
    if (!output_open(&output, nullptr))
        return false;
    bool made = report_make(report, recording);
    if (made)
        (report->json ? report_json : report_tables)(report, &output);
    report_free(report);
    return output_close(&output, made);
}

int run_report_on(const struct team *team, const struct command *command, int count, char **arguments)
{
    struct report report = {.filter = NO_FILTER, .top = 20, .team = team};
    const struct option_spec options[] = {
        {"json", 0, nullptr, "write one JSON object, with every row", option_switch, &report.json},
        {"tree", 0, nullptr, "show tasks inside the tasks around them", option_switch, &report.tree},
        {"top-down", 0, nullptr, "show the sampled calls as a tree from the root", option_switch,
         &report.top_down},
        {"bottom-up", 0, nullptr, "show the sampled functions with their callers", option_switch,
         &report.bottom_up},
        {"lines", 0, nullptr, "show the sampled source lines", option_switch, &report.lines},
        {"by", 0, "KEY", "split spans by their metadata of this key", option_string, &report.filter.split_by},
        {"top", 'n', "ROWS", "rows in each table, or 0 for all; by default 20", option_count, &report.top},
        {team ? nullptr : "jobs", 'j', "N", "read with this many processes; by default one for each core",
         option_count, &report.jobs},
        {0},
    };
    int first = options_parse(command, count, arguments, options, &report.filter, false);
    struct recording recording;
    bool done = recording_open(&recording, optional_folder(command, count, arguments, first)) &&
                write_report(&report, &recording);
    recording_close(&recording);
    return done ? EXIT_DONE : EXIT_FAILED;
}

int run_report(const struct command *command, int count, char **arguments)
{
    return run_report_on(nullptr, command, count, arguments);
}
