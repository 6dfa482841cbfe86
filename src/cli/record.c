#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/child.h"
#include "cli/cli.h"
#include "cli/environment.h"
#include "cli/preload.h"
#include "cli/record_xpti.h"
#include "cli/units.h"
#include "format/rate.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/process.h"
#include "reader/finish.h"
#include "run/job.h"
#include "run/run.h"

/* As `env` and `timeout` exit when they themselves fail. */
enum { EXIT_NOT_RUN = 125 };

struct settings {
    const char *output, *domains, *rate;
    uint64_t max_size;
    bool paused, no_sample;
    struct xpti_settings xpti;
};

struct place {
    char shown[PATH_MAX], absolute[PATH_MAX];
    uint64_t run;
    bool is_new;
};

static bool set_library(const char *variable, const char *library)
{
    char *path = find_library(library);
    bool found = path && setenv(variable, path, 1) == 0;
    free(path);
    return found;
}

static bool set_sampling(const struct settings *settings, const char *command)
{
    if (settings->no_sample) /* a recording around this one may have preloaded the sampler */
        return setenv("ITTPROF_NO_SAMPLE", "1", 1) == 0;
    char *path = find_library("ittprof/libittprof-preload.so");
    bool found = path;
    if (found)
        preload_for(command, getenv("INTEL_LIBITTNOTIFY64"), path);
    free(path);
    return found && (!settings->rate || setenv("ITTPROF_RATE", settings->rate, 1) == 0);
}

static const char *option_rate(const char *text, void *string)
{
    return rate_parse(text, &(uint32_t){0}) ? option_string(text, string) : RATE_EXPECTED;
}

/* Sets errno to EEXIST if the folder holds another run. */
static bool start_run(struct place *place, const struct settings *settings, uint64_t job)
{
    place->is_new = access(place->shown, F_OK) != 0;
    if (!path_absolute(place->absolute, place->shown))
        return false;
    bool created = run_create(place->absolute, job, 0, settings->max_size, settings->paused);
    if (!created && (errno != EEXIST || !job))
        return false;
    struct run_header *run = run_map(place->absolute);
    if (!run)
        return errno = errno == EPROTO ? EEXIST : errno, false;
    place->run = run->start.run;
    place->is_new &= !job;
    run_unmap(run);
    return created || place->run == job || (errno = EEXIST, false);
}

static bool choose_place(struct place *place, const struct settings *settings)
{
    bool started = false;
    if (settings->output) {
        started =
            path_format(place->shown, "%s", settings->output) && start_run(place, settings, job_identity());
    } else {
        clock_learn_zone();
        errno = EEXIST;
        for (unsigned attempt = 0; !started && errno == EEXIST; attempt++)
            started = run_fresh_name(place->shown, attempt) && start_run(place, settings, 0);
    }
    if (started)
        return true;
    if (errno == EEXIST)
        return fail("%s holds another run: remove it, or name another folder", place->shown);
    return fail("cannot record to %s: %s", place->shown,
                errno == ELOOP ? "it leads through a link that another user made" : strerror(errno));
}

static bool set_environment(const struct place *place, const struct settings *settings)
{
    char run[32];
    snprintf(run, sizeof run, "%lx", place->run);
    return setenv("ITTPROF_OUTPUT", place->absolute, 1) == 0 && setenv("ITTPROF_RUN", run, 1) == 0 &&
           (!settings->domains || setenv("ITTPROF_DOMAINS", settings->domains, 1) == 0);
}

/* The command never ran, so the folder is free for another try. */
static void undo(const struct place *place)
{
    char path[PATH_MAX];
    if (place->run != job_identity() && path_format(path, "%s/" RUN_FILE, place->absolute) &&
        unlink(path) == 0 && place->is_new)
        rmdir(place->absolute);
}

/* As one word for a shell. The caller frees it. */
static char *shell_word(const char *path)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
    bool quoted = path[strspn(path, plain)];
    char *word = memory_get(4 * strlen(path) + 5),
         *at = stpcpy(stpcpy(word, quoted ? "'" : ""), *path == '-' ? "./" : "");
    for (; *path; path++)
        at = *path == '\'' ? stpcpy(at, "'\\''") : mempcpy(at, path, 1);
    stpcpy(at, quoted ? "'" : "");
    return word;
}

static void finish(const struct place *place)
{
    struct recording recording;
    if (access(place->absolute, F_OK) != 0) {
        say("warning: %s was removed or moved while recording, and its events with it", place->shown);
        return;
    }
    if (recording_open(&recording, place->absolute)) {
        uint64_t size = recording_finish(&recording);
        const struct problems *problems = &recording.problems;
        char *word = shell_word(place->shown);
        if (problems->stop_cause)
            say("warning: recording stopped early: %s; %s events were lost, and any later samples",
                stop_cause_text(problems->stop_cause), show_count(problems->lost_events).text);
        else if (problems->lost_events)
            say("warning: %s events were lost, being over 1 GiB each",
                show_count(problems->lost_events).text);
        say("recorded %s in %s; next: ittprof report %s", size ? show_bytes(size).text : "nothing",
            place->shown, word);
        free(word);
    }
    recording_close(&recording);
}

/* Each option is also a variable: --max-size is ITTPROF_MAX_SIZE. */
static void take_variable(const struct command *command, const struct option_spec *option)
{
    char *variable = format_string("ITTPROF_%s", option->name);
    for (char *at = variable; *at; at++)
        *at = (char)(*at == '-' ? '_' : toupper(*at));
    const char *text = getenv(variable),
               *expected = text && *text ? option->parse(text, option->place) : NULL;
    if (expected)
        usage_error(command, "%s takes %s, not '%s'", variable, expected, text);
    free(variable);
}

int run_record(const struct command *command, int count, char **arguments)
{
    static struct place place;
    struct settings settings = {0};
    const struct option_spec options[] = {
        {"output", 'o', "DIR", "the recording's folder; by default a fresh one here", option_string,
         &settings.output},
        {"domains", 0, "GLOBS", "record only these domains; !GLOB leaves some out", option_string,
         &settings.domains},
        {"paused", 0, NULL, "start paused, until `ittprof control` or the program resumes", option_switch,
         &settings.paused},
        {"max-size", 0, "SIZE", "stop when the whole recording reaches this size", option_size,
         &settings.max_size},
        {"rate", 0, "HZ", "samples for each second of a thread's CPU time; 250 by default", option_rate,
         &settings.rate},
        {"no-sample", 0, NULL, "record no call paths, and preload nothing", option_switch,
         &settings.no_sample},
        {"xpti", 0, "WHICH", "the XPTI dispatcher for SYCL: system, the default, builtin or off", option_xpti,
         &settings.xpti.dispatcher},
        {"xpti-detail", 0, NULL, "also record SYCL's runtime calls, and each kernel's time on its device",
         option_switch, &settings.xpti.detail},
        {"xpti-budget", 0, "SIZE", "stop XPTI tracing before the SYCL runtime keeps this much memory for it",
         option_size, &settings.xpti.budget},
        {0},
    };
    /* Inside another recording, ITTPROF_OUTPUT is that one's folder. */
    for (const struct option_spec *option = options + !!getenv("ITTPROF_RUN"); option->name; option++)
        take_variable(command, option);
    int first = options_parse(command, count, arguments, options, NULL, true), status;
    if (first == count)
        usage_error(command, "no command to record");

    if (!set_library("INTEL_LIBITTNOTIFY64", "libittprof.so") ||
        !set_library("INTEL_JIT_PROFILER64", "ittprof/libittprof-jit.so") ||
        !set_sampling(&settings, arguments[first]) || !set_xpti(&settings.xpti, arguments[first]) ||
        !choose_place(&place, &settings) || !set_environment(&place, &settings))
        return EXIT_NOT_RUN;
    if (child_run(arguments + first, arguments, &status))
        finish(&place);
    else
        undo(&place);
    child_mimic(status);
}
