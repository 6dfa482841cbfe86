#include <getopt.h>
#include <stdio.h>
#include <unistd.h>

#include "base/parse.h"
#include "cli/help.h"
#include "cli/suggest.h"
#include "host/progress.h"

enum { OPTION_LIMIT = 64, FIRST_LONG = 256 };

const char *option_switch(const char *text, void *boolean)
{
    return parse_switch(text ? text : "true", boolean) ? nullptr : "true or false";
}

const char *option_string(const char *text, void *string)
{
    *(const char **)string = text;
    return *text ? nullptr : "a value";
}

const char *option_size(const char *text, void *bytes)
{
    return parse_size(text, bytes) && *(uint64_t *)bytes ? nullptr : "a size such as 500MB or 2GiB";
}

const char *option_count(const char *text, void *size)
{
    char *end;
    *(size_t *)size = strtoul(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end ? nullptr : "a whole number";
}

static const char *option_time(const char *text, void *ns)
{
    return parse_duration(text, ns) ? nullptr : "a time such as 1.5s or 20ms";
}

static const char *option_numbers(const char *text, void *string)
{
    *(const char **)string = text;
    return *text >= '0' && *text <= '9' && !text[strspn(text, "0123456789,- ")]
               ? nullptr
               : "numbers such as 3 or 0,4-7";
}

bool option_needs_value(const struct option_spec *option)
{
    return option->value && *option->value != '[';
}

bool next_choice(const char *list, struct text *word)
{
    const char *at = word->data ? word->data + word->length : list;
    if (!at || !*at)
        return false;
    if (word->data)
        at += *at == ',' ? strlen(", ") : strlen(" or ");
    *word = (struct text){at, strcspn(at, ", ")};
    const char *after = at + word->length;
    return !*after || strncmp(after, ", ", 2) == 0 || strncmp(after, " or ", 4) == 0;
}

const char *suggest_choice(const char *list, const char *typed)
{
    struct suggestion suggestion = {text_of(typed)};
    for (struct text word = {}; next_choice(list, &word);)
        suggestion_offer(&suggestion, word);
    return suggestion_hint(&suggestion, "");
}

int command_inspect(const struct command *command, option_inspector *inspect, void *context)
{
    struct command inspected = *command;
    inspected.inspect = inspect;
    inspected.context = context;
    /* Variables stand for options, and a wrong one would end the command early. */
    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, "ITTPROF_", 8) == 0)
            *variable = "ITTPROF_=";
    return command->run(&inspected, 1, (char *[]){(char *)command->name, nullptr});
}

void usage_error(const struct command *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = format_arguments(format, arguments);
    va_end(arguments);
    say("%s; see `%s --help`", message, command_invocation(command));
    free(message);
    exit(EXIT_USAGE);
}

static size_t gather(struct option_spec *all, const struct option_spec *own, struct filter *filter)
{
    size_t count = 0;
    for (; own[count].name; count++)
        all[count] = own[count];
    all[count++] = (struct option_spec){"help", 'h', nullptr, "show this"};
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
            {"metric", 0, "NAME",
             "what samples weigh: cpu, the default; allocated, leaked or touched after `record --memory`; or "
             "one that the program defined",
             option_string, &filter->metric, "cpu, allocated, leaked or touched"},
            {"creators", 0, nullptr, "put a thread's paths under the call that created it", option_switch,
             &filter->creators},
        };
        for (size_t i = 0; i < COUNT_OF(filters); i++) {
            all[count] = filters[i];
            all[count++].group = "Filters";
        }
    }
    all[count] = (struct option_spec){};
    return count;
}

/* `word` is the argument in which the unknown option stands. */
[[noreturn]] static void refuse_option(const struct command *command, const struct option_spec *options,
                                       const char *word)
{
    const char *name = word + strspn(word, "-");
    struct suggestion suggestion = {{name, strcspn(name, "=")}};
    char *starting = format_string("%s", "");
    for (const struct option_spec *option = options; option->name; option++) {
        suggestion_offer(&suggestion, text_of(option->name));
        if (word[1] == '-' && suggestion.typed.length &&
            strncmp(option->name, name, suggestion.typed.length) == 0) {
            char *longer = format_string("%s%s--%s", starting, *starting ? " or " : "", option->name);
            free(starting);
            starting = longer;
        }
    }
    int length = (int)strcspn(word, "=");
    if (*starting)
        usage_error(command, "%.*s could be %s", length, word, starting);
    free(starting);
    usage_error(command, "unknown option %.*s%s", length, word, suggestion_hint(&suggestion, "--"));
}

/* -output would otherwise be -o with the value "utput". */
static bool lacks_a_dash(const struct option_spec *options, const char *word)
{
    for (const struct option_spec *option = options; option->name; option++)
        if (text_equal(text_of(option->name), (struct text){word + 1, strcspn(word + 1, "=")}))
            return true;
    return false;
}

int options_parse(const struct command *command, int count, char **arguments,
                  const struct option_spec *options, struct filter *filter, bool stop_early)
{
    struct option_spec all[OPTION_LIMIT + 1];
    struct option longs[OPTION_LIMIT + 1] = {};
    char letters[2 * OPTION_LIMIT + 3], *letter = stpcpy(letters, stop_early ? "+:" : ":");
    size_t known = gather(all, options, filter);
    if (command->inspect)
        exit(command->inspect(all, command->context));
    for (size_t i = 0; i < known; i++) {
        longs[i] =
            (struct option){all[i].name, option_needs_value(&all[i]) ? required_argument : optional_argument,
                            nullptr, all[i].letter ? all[i].letter : FIRST_LONG + (int)i};
        if (all[i].letter)
            letter += sprintf(letter, "%c%s", all[i].letter, option_needs_value(&all[i]) ? ":" : "");
    }

    for (int found, next = 1; (found = getopt_long(count, arguments, letters, longs, nullptr)) != -1;
         next = optind) {
        /* `optind` may or may not have passed the option's word, and other arguments may lie before it. */
        while (next < count - 1 && (arguments[next][0] != '-' || !arguments[next][1]))
            next++;
        size_t i = 0;
        while (i < known && longs[i].val != found)
            i++;
        if (found == ':')
            usage_error(command, "%s needs a value", arguments[optind - 1]);
        if (i == known || lacks_a_dash(all, arguments[next]))
            refuse_option(command, all, arguments[next]);
        if (!all[i].parse)
            exit(help_options(command, all));
        const char *expected = all[i].parse(optarg, all[i].place);
        if (expected)
            usage_error(command, "--%s takes %s, not '%s'%s", all[i].name, expected, optarg,
                        suggest_choice(expected, optarg));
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
    return first < count ? arguments[first] : nullptr;
}
