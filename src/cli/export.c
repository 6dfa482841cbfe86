#include "export/export.h"

#include <errno.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "cli/cli.h"
#include "reader/calls.h"

static const char *format_names(void)
{
    static char names[256];
    char *at = names;
    for (const struct format *format = formats; format->name; format++)
        at += sprintf(at, "%s%s", format == formats ? "" : format[1].name ? ", " : " or ", format->name);
    return names;
}

static const char *option_format(const char *text, void *place)
{
    for (const struct format *format = formats; format->name; format++)
        if (strcasecmp(format->name, text) == 0)
            return *(const struct format **)place = format, nullptr;
    return format_names();
}

/* The format whose suffix is the longest that the path ends in, or NULL. */
static const struct format *format_for(const char *path)
{
    const struct format *best = nullptr;
    size_t longest = 0;
    for (const struct format *format = formats; path && format->name; format++) {
        const char *suffixes[] = {format->suffix, format->other_suffix};
        for (size_t i = 0; i < COUNT_OF(suffixes); i++)
            if (suffixes[i] && strlen(suffixes[i]) > longest && ends_with(path, suffixes[i])) {
                best = format;
                longest = strlen(suffixes[i]);
            }
    }
    return best;
}

static bool export(struct recording *recording, const struct filter *filter, const struct format *format,
                   const char *path)
{
    struct output output;
    if (!(format->open ? format->open : output_open)(&output, path))
        return false;
    if (format->binary && isatty(output.descriptor))
        output_fail(&output, ENOTTY, "this format is not for a terminal; name a file, or use a pipe");
    else
        format->write(recording, filter, &output);
    if (output.error || !recording_has_metric(recording, filter->metric))
        return output_close(&output, false);
    ARRAY_EACH (message, recording->problems.messages)
        say("warning: %s", (*message)->data);
    return output_close(&output, true);
}

int run_export(const struct command *command, int count, char **arguments)
{
    const struct format *format = nullptr;
    const char *path = nullptr;
    struct filter filter = NO_FILTER;
    char format_help[300];
    snprintf(format_help, sizeof format_help, "%s; by default what FILE ends in, or %s", format_names(),
             formats->name);
    const struct option_spec options[] = {
        {"format", 'f', "FORMAT", format_help, option_format, &format},
        {"output", 'o', "FILE", "where to write, or - for stdout; by default named after the recording",
         option_string, &path},
        {0},
    };
    int first = options_parse(command, count, arguments, options, &filter, false);
    format = format ? format : format_for(path);
    bool unsaid = !format;
    format = format ? format : formats;
    if (format->write == export_text && filter.min_duration)
        usage_error(command, "--min-duration is for spans, and the text format lists calls");
    struct recording recording;
    bool done = recording_open(&recording, optional_folder(command, count, arguments, first));
    char *chosen = done && !path ? output_name(recording.folder, format->suffix) : nullptr;
    done = done && export(&recording, &filter, format, path ? path : chosen);
    if (done && !path)
        say("wrote %s: %s", chosen, format->description);
    else if (done && unsaid && strcmp(path, "-") != 0)
        say("wrote %s in the format %s: %s%s", path, format->name, format->description,
            ends_with(path, ".html") || ends_with(path, ".svg")
                ? "; for a page with flame graphs, use `ittprof view`"
                : "");
    free(chosen);
    recording_close(&recording);
    return done ? EXIT_DONE : EXIT_FAILED;
}
