#include <ctype.h>
#include <stdio.h>

#include "cli/child.h"
#include "cli/cli.h"
#include "cli/environment.h"
#include "cli/place.h"
#include "cli/preload.h"
#include "cli/record_xpti.h"
#include "format/heap.h"
#include "format/rate.h"
#include "reader/preemptions.h"

/* As `env` and `timeout` exit when they themselves fail. */
enum { EXIT_NOT_RUN = 125 };

struct settings {
    const char *output, *domains, *rate;
    uint64_t max_size;
    bool paused, no_sample;
    enum heap_mode memory;
    struct xpti_settings xpti;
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
    bool has_memory = settings->memory != HEAP_OFF;
    /* A recording around this one may have preloaded the libraries. */
    if (settings->no_sample)
        setenv("ITTPROF_NO_SAMPLE", "1", 1);
    if (has_memory)
        setenv("ITTPROF_MEMORY", settings->memory == HEAP_ALL ? "all" : "sampled", 1);
    else
        unsetenv("ITTPROF_MEMORY");
    if (settings->no_sample && !has_memory)
        return true;
    char *path = find_library("ittprof/libittprof-preload.so");
    char *heap = path && has_memory ? find_library("ittprof/libittprof-heap.so") : nullptr;
    bool found = has_memory ? heap : path;
    if (found)
        preload_for(command, getenv("INTEL_LIBITTNOTIFY64"), path, heap);
    free(heap);
    free(path);
    return found && (!settings->rate || setenv("ITTPROF_RATE", settings->rate, 1) == 0);
}

static const char *option_rate(const char *text, void *string)
{
    return rate_parse(text, &(uint32_t){0}) ? option_string(text, string) : RATE_EXPECTED;
}

static const char *option_memory(const char *text, void *mode)
{
    return heap_mode_parse(text ? text : "sampled", mode) ? nullptr : HEAP_MODE_EXPECTED;
}

static bool set_environment(const struct place *place, const struct settings *settings)
{
    char run[32];
    snprintf(run, sizeof run, "%lx", place->run);
    return setenv("ITTPROF_OUTPUT", place->absolute, 1) == 0 && setenv("ITTPROF_RUN", run, 1) == 0 &&
           (!settings->domains || setenv("ITTPROF_DOMAINS", settings->domains, 1) == 0);
}

/* Each option is also a variable: --max-size is ITTPROF_MAX_SIZE. */
static void take_variable(const struct command *command, const struct option_spec *option)
{
    char *variable = format_string("ITTPROF_%s", option->name);
    for (char *at = variable; *at; at++)
        *at = (char)(*at == '-' ? '_' : toupper(*at));
    const char *text = getenv(variable),
               *expected = text && *text ? option->parse(text, option->place) : nullptr;
    if (expected)
        usage_error(command, "%s takes %s, not '%s'", variable, expected, text);
    free(variable);
}

int run_record(const struct command *command, int count, char **arguments)
{
    static struct place place;
    struct settings settings = {};
    const struct option_spec options[] = {
        {"output", 'o', "DIR", "the recording's folder; by default a fresh one here", option_string,
         &settings.output},
        {"domains", 0, "GLOBS", "record only these domains; !GLOB leaves some out", option_string,
         &settings.domains},
        {"paused", 0, nullptr, "start paused, until `ittprof control` or the program resumes", option_switch,
         &settings.paused},
        {"max-size", 0, "SIZE", "stop when the whole recording reaches this size", option_size,
         &settings.max_size},
        {"rate", 0, "HZ", "samples for each second of a thread's CPU time; 250 by default", option_rate,
         &settings.rate},
        {"no-sample", 0, nullptr, "take no CPU samples; without --memory, preload nothing", option_switch,
         &settings.no_sample},
        {"memory", 0, "[=all]", "sample allocations, leaks and first touches; with =all, record each",
         option_memory, &settings.memory},
        {"xpti", 0, "WHICH", "the XPTI dispatcher for SYCL: system, the default, builtin or off", option_xpti,
         &settings.xpti.dispatcher},
        {"xpti-detail", 0, nullptr, "also record SYCL's runtime calls, and each kernel's time on its device",
         option_switch, &settings.xpti.detail},
        {"xpti-budget", 0, "SIZE", "stop XPTI tracing before the SYCL runtime keeps this much memory for it",
         option_size, &settings.xpti.budget},
        {0},
    };
    /* Inside another recording, ITTPROF_OUTPUT is that one's folder. */
    for (const struct option_spec *option = options + !!getenv("ITTPROF_RUN"); option->name; option++)
        take_variable(command, option);
    int first = options_parse(command, count, arguments, options, nullptr, true), status;
    if (first == count)
        usage_error(command, "no command to record");

    if (!set_library("INTEL_LIBITTNOTIFY64", "libittprof.so") ||
        !set_library("INTEL_JIT_PROFILER64", "ittprof/libittprof-jit.so") ||
        !set_sampling(&settings, arguments[first]) || !set_xpti(&settings.xpti) ||
        !place_choose(&place, settings.output, settings.max_size, settings.paused) ||
        !set_environment(&place, &settings))
        return EXIT_NOT_RUN;
    if (child_run(arguments + first, arguments, &status)) {
        preemptions_store(place.absolute);
        place_finish(&place);
    } else {
        place_undo(&place);
    }
    child_mimic(status);
}
