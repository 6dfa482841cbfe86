/* `ittprof view`: the page, then the report cut to a size, then the data that only the page needs. */
#include "cli/view.h"

#include <fcntl.h>
#include <math.h>
#include <spawn.h>
#include <unistd.h>

#include "analysis/flame.h"
#include "cli/cli.h"
#include "cli/report_json.h"
#include "view/page.h"

enum { MOST_PATHS = 1 << 17, MOST_TASK_ROWS = 3000, HISTOGRAM_STEPS = 24 };

/* With the flames' size, these keep any page under 5 MiB. */
static size_t member_room(const char *key)
{
    static const struct {
        const char *key;
        size_t room;
    } rooms[] = {
        {"tasks", 512 * KIB},
        {"series", 256 * KIB},
        {"ranks", 64 * KIB},
        /* Not shown. */
        {"tree"},
        {"functions"},
        {"task_code"},
        {"jit"},
        /* Bounded where they are made. */
        {"durations", SIZE_MAX},
        {"lanes", SIZE_MAX},
        {"profiles", SIZE_MAX},
    };
    for (size_t i = 0; i < COUNT_OF(rooms); i++)
        if (strcmp(rooms[i].key, key) == 0)
            return rooms[i].room;
    return 32 * KIB;
}

static const struct json_limits limits = {FLAME_NAME_LIMIT, member_room, 24 * KIB};

static void write_option(struct json *json, const char *name, const char *value)
{
    if (!value)
        return;
    json_text(json, nullptr, text_of(name));
    json_text(json, nullptr, text_of(value));
}

/* In seconds, without the exponent that the options do not take. */
static void write_time_option(struct json *json, const char *name, int64_t ns, int64_t unset)
{
    int decimals = 9;
    for (int64_t rest = ns; decimals && rest % 10 == 0; rest /= 10)
        decimals--;
    char *value = format_string("%.*Lfs", decimals, (long double)ns / SECOND);
    write_option(json, name, ns == unset ? nullptr : value);
    free(value);
}

static void write_filters(struct json *json, const struct filter *filter)
{
    json_open(json, "filters", '[');
    write_time_option(json, "--from", filter->from, INT64_MIN);
    write_time_option(json, "--to", filter->to, INT64_MAX);
    write_time_option(json, "--min-duration", filter->min_duration, 0);
    write_option(json, "--pid", filter->pids);
    write_option(json, "--rank", filter->ranks);
    write_option(json, "--thread", filter->threads);
    write_option(json, "--domains", filter->domains);
    write_option(json, "--task", filter->task);
    write_option(json, "--metric", filter->metric);
    if (filter->creators)
        json_text(json, nullptr, TEXT("--creators"));
    json_close(json, ']');
}

/* The page cannot add these up, since it may lack rows. */
static void write_totals(struct json *json, const struct summary *summary)
{
    uint64_t threads = 0, running = 0, tasks = 0, busy = 0, waiting = 0, unfinished = 0, self = 0;
    ARRAY_EACH (row, summary->processes) {
        threads += row->threads.count;
        running += row->process.live;
        ARRAY_EACH (thread, row->threads) {
            tasks += thread->tasks;
            busy += thread->busy;
            waiting += thread->waiting;
        }
    }
    ARRAY_EACH (row, summary->spans)
        unfinished += row->totals.unfinished;
    ARRAY_EACH (row, summary->tree)
        self += row->label->kind == KIND_WAIT ? 0 : row->totals.self;
    const struct metric *cpu = summary->recording->sampling->metrics.items[0];
    json_open(json, "totals", '{');
    json_unsigned(json, "processes", summary->processes.count);
    json_unsigned(json, "running", running);
    json_unsigned(json, "threads", threads);
    json_unsigned(json, "tasks", tasks);
    json_unsigned(json, "unfinished", unfinished);
    json_unsigned(json, "task_ns", busy);
    json_unsigned(json, "wait_ns", waiting);
    json_unsigned(json, "self_ns", self);
    report_json_weight(json, "cpu_ns", cpu, cpu->total);
    json_close(json, '}');
}

static void write_histogram(struct json *json, struct durations *durations)
{
    uint64_t counts[HISTOGRAM_STEPS] = {}, value, count;
    double least = log1p((double)durations->min), range = log1p((double)durations->max) - least;
    size_t steps = range > 0 ? HISTOGRAM_STEPS : durations->count > 0;
    for (size_t place = 0; durations_next(durations, &place, &value, &count);) {
        double part = range > 0 ? (log1p((double)value) - least) / range : 0;
        counts[MIN((size_t)(part * HISTOGRAM_STEPS), HISTOGRAM_STEPS - 1)] += count;
    }
    json_open(json, nullptr, '[');
    for (size_t i = 0; i < steps; i++)
        json_unsigned(json, nullptr, counts[i]);
    json_close(json, ']');
}

/* Gives the tasks their items, and writes their histograms. */
static void write_tasks(struct view *view, struct json *json)
{
    const struct summary *summary = &view->report.summary;
    size_t labels = summary->recording->labels.count;
    view->task_items = memory_resize(nullptr, labels, sizeof *view->task_items);
    for (size_t i = 0; i < labels; i++)
        view->task_items[i] = OTHER_TASKS;
    json_open(json, "durations", '[');
    for (uint32_t row = 0; row < MIN(summary->spans.count, MOST_TASK_ROWS); row++) {
        view->task_items[summary->spans.items[row].label->index] = FIRST_TASK_ITEM + row;
        write_histogram(json, &summary->spans.items[row].durations);
    }
    json_close(json, ']');
}

static void write_own_members(struct view *view, struct json *json)
{
    const struct recording *recording = view->report.summary.recording;

    json_text(json, "version", TEXT(ITTPROF_VERSION));
    json_text(json, "recording", text_of(recording->folder));
    write_filters(json, &view->report.filter);
    write_totals(json, &view->report.summary);
    json_switch(json, "nesting_dropped", recording->paths.count > MOST_PATHS);
    write_tasks(view, json);
    view_write_overview(view, json);
    view_write_profiles(view, json);
}

static void write_report_members(struct view *view, struct json *json)
{
    report_json_members(&view->report, json);
}

static void write_object(struct view *view, struct output *output, const char *id,
                         void (*write_members)(struct view *view, struct json *json))
{
    struct json json = {output, .limits = &limits};
    output_format(output, "<script type=\"application/json\" id=\"%s\">", id);
    json_open(&json, nullptr, '{');
    write_members(view, &json);
    json_close(&json, '}');
    output_text(output, TEXT("</script>\n"));
}

static bool write_page(struct recording *recording, const struct filter *filter, size_t jobs,
                       const char *path)
{
    struct output output;
    if (!output_open(&output, path))
        return false;
    struct view view = {{.filter = *filter, .tree = true, .jobs = jobs}};
    overview_start(&view.overview, filter);
    view.report.overview = &view.overview;
    view.report.filter.most_paths = MOST_PATHS;
    bool made = report_make(&view.report, recording);
    if (made) {
        overview_finish(&view.overview);
        output_text(&output, text_of((const char *)view_page));
        write_object(&view, &output, "report", write_report_members);
        write_object(&view, &output, "page", write_own_members);
    }
    free(view.task_items);
    overview_free(&view.overview);
    report_free(&view.report);
    return output_close(&output, made);
}

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value;
}

/* The browser may outlive the command and its terminal, so it gets neither. */
static void open_browser(const char *path)
{
    char *file = realpath(path, nullptr), *arguments[] = {"xdg-open", file, nullptr};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        posix_spawn_file_actions_addopen(&actions, descriptor, "/dev/null", O_RDWR, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    int error = posix_spawnp(nullptr, arguments[0], &actions, &attributes, arguments, environ);
    if (error)
        say("cannot start xdg-open: %s; open %s in a browser", strerror(error), path);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    free(file);
}

int run_view(const struct command *command, int count, char **arguments)
{
    const char *path = nullptr;
    size_t jobs = 0;
    struct filter filter = NO_FILTER;
    const struct option_spec options[] = {
        {"output", 'o', "FILE", "where to write, or - for stdout; no browser is opened then", option_string,
         &path},
        {"jobs", 'j', "N", "read with this many processes; by default one for each core", option_count,
         &jobs},
        {0},
    };
    int first = options_parse(command, count, arguments, options, &filter, false);
    struct recording recording;
    bool done = recording_open(&recording, optional_folder(command, count, arguments, first));
    char *chosen = done && !path ? output_name(recording.folder, ".html") : nullptr;
    done = done && write_page(&recording, &filter, jobs, path ? path : chosen);
    if (done && chosen) {
        say("wrote %s", chosen);
        if (is_set("DISPLAY") || is_set("WAYLAND_DISPLAY"))
            open_browser(chosen);
    }
    free(chosen);
    recording_close(&recording);
    return done ? EXIT_DONE : EXIT_FAILED;
}
