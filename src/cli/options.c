#include <getopt.h>
#include <stdio.h>

#include "base/parse.h"
#include "cli/cli.h"
#include "host/progress.h"

enum { OPTION_LIMIT = 32, FIRST_LONG = 256 };

const char *option_switch(const char *text, void *boolean)
{
    return parse_switch(text ? text : "true", boolean) ? NULL : "true or false";
}

const char *option_string(const char *text, void *string)
{
    *(const char **)string = text;
    return *text ? NULL : "a value";
}

const char *option_size(const char *text, void *bytes)
{
    return parse_size(text, bytes) && *(uint64_t *)bytes ? NULL : "a size such as 500MB or 2GiB";
}

const char *option_count(const char *text, void *size)
{
    char *end;
    *(size_t *)size = strtoul(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end ? NULL : "a whole number";
}

static const char *option_time(const char *text, void *ns)
{
    return parse_duration(text, ns) ? NULL : "a time such as 1.5s or 20ms";
}

static const char *option_numbers(const char *text, void *string)
{
    *(const char **)string = text;
    return *text >= '0' && *text <= '9' && !text[strspn(text, "0123456789,- ")]
               ? NULL
               : "numbers such as 3 or 0,4-7";
}

static const char *invocation(const struct command *command)
{
    static char words[64];
    if (!command || command->program)
        return command ? command->program : "ittprof";
    snprintf(words, sizeof words, "ittprof %s", command->name);
    return words;
}

void usage_error(const struct command *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = format_arguments(format, arguments);
    va_end(arguments);
    say("%s; see `%s --help`", message, invocation(command));
    free(message);
    exit(EXIT_USAGE);
}

static _Noreturn void print_help(const struct command *command, const struct option_spec *options,
                                 size_t count)
{
    printf("usage: %s %s\n\n%s.\n\n", invocation(command), command->arguments, command->summary);
    for (const struct option_spec *option = options; option < options + count; option++) {
        char left[64];
        snprintf(left, sizeof left, "%c%c%c --%s %s", option->letter ? '-' : ' ',
                 option->letter ? option->letter : ' ', option->letter ? ',' : ' ', option->name,
                 option->value ? option->value : "");
        printf("  %-22s %s\n", left, option->help);
    }
    exit(EXIT_DONE);
}

static size_t gather(struct option_spec *all, const struct option_spec *own, struct filter *filter)
{
    size_t count = 0;
    for (; own[count].name; count++)
        all[count] = own[count];
    if (filter) {
        const struct option_spec filters[] = {
            {"from", 0, "TIME", "start this long after the recording does; spans are clipped", option_time,
             &filter->from},
            {"to", 0, "TIME", "stop this long after the recording starts", option_time, &filter->to},
            {"min-duration", 0, "TIME", "leave out spans that are shorter", option_time,
             &filter->min_duration},
            {"pid", 0, "LIST", "only these processes", option_numbers, &filter->pids},
            {"rank", 0, "LIST", "only these MPI ranks", option_numbers, &filter->ranks},
            {"thread", 0, "LIST", "only these threads, by id or by a glob for the name", option_string,
             &filter->threads},
            {"domains", 0, "GLOBS", "only these domains; !GLOB leaves some out", option_string,
             &filter->domains},
            {"task", 0, "GLOB", "only these tasks and what is inside them", option_string, &filter->task},
            {"metric", 0, "NAME", "what samples weigh: cpu, the default, or one that the program defined",
             option_string, &filter->metric},
            {"creators", 0, NULL, "put a thread's paths under the call that created it", option_switch,
             &filter->creators},
        };
        memcpy(all + count, filters, sizeof filters);
        count += COUNT_OF(filters);
    }
    all[count] = (struct option_spec){"help", 'h', NULL, "show this"};
    return count + 1;
}

int options_parse(const struct command *command, int count, char **arguments,
                  const struct option_spec *options, struct filter *filter, bool stop_early)
{
    struct option_spec all[OPTION_LIMIT];
    struct option longs[OPTION_LIMIT + 1] = {0};
    char letters[2 * OPTION_LIMIT + 3], *letter = stpcpy(letters, stop_early ? "+:" : ":");
    size_t known = gather(all, options, filter);
    for (size_t i = 0; i < known; i++) {
        longs[i] = (struct option){all[i].name, all[i].value ? required_argument : optional_argument, NULL,
                                   all[i].letter ? all[i].letter : FIRST_LONG + (int)i};
        if (all[i].letter)
            letter += sprintf(letter, "%c%s", all[i].letter, all[i].value ? ":" : "");
    }

    for (int found; (found = getopt_long(count, arguments, letters, longs, NULL)) != -1;) {
        size_t i = 0;
        while (i < known && longs[i].val != found)
            i++;
        if (found == ':')
            usage_error(command, "%s needs a value", arguments[optind - 1]);
        if (i == known && optopt)
            usage_error(command, "unknown option -%c", optopt);
        if (i == known)
            usage_error(command, "unknown option %s", arguments[optind - 1]);
        if (!all[i].parse)
            print_help(command, all, known);
        const char *expected = all[i].parse(optarg, all[i].place);
        if (expected)
            usage_error(command, "--%s takes %s, not '%s'", all[i].name, expected, optarg);
    }
    if (filter && filter->from > filter->to)
        usage_error(command, "--from is later than --to");
    if (filter)
        progress_start();
    return optind;
}

const char *optional_folder(const struct command *command, int count, char **arguments, int first)
{
    if (count - first > 1)
        usage_error(command, "one recording at a time, and '%s' is a second", arguments[first + 1]);
    return first < count ? arguments[first] : NULL;
}
