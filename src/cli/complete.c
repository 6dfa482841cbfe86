/* `ittprof --complete WORDS...` tells the shells' scripts what may stand in the last word. Its first line is
 *
 *     words          each further line is a candidate, with a tab and its meaning if it has one
 *     dirs, files    the shell knows them
 *     command N      another command line starts at word N, counted from 1
 *
 * For `--option=VALUE` the answer is about the value alone. */
#include <stdio.h>

#include "cli/help.h"

struct request {
    const struct command *command;
    int count;
    char **words;
};

/* As getopt_long() does, it takes an abbreviation that is unique. */
static const struct option_spec *find_option(const struct option_spec *options, const char *word)
{
    const struct option_spec *found = nullptr;
    size_t length = word[1] == '-' ? strcspn(word + 2, "=") : 0, matches = 0;
    for (const struct option_spec *option = options; option->name; option++) {
        if (length ? text_equal(text_of(option->name), (struct text){word + 2, length})
                   : option->letter && option->letter == word[1] && !word[2])
            return option;
        if (length && strncmp(option->name, word + 2, length) == 0 && !matches++)
            found = option;
    }
    return matches == 1 ? found : nullptr;
}

static void offer_value(const struct option_spec *option)
{
    const char *kind = option && option->value ? option->value : "";
    puts(strstr(kind, "DIR") ? "dirs" : strstr(kind, "FILE") ? "files" : "words");
    /* A parser says what it takes when it is given something else. */
    const char *list = option && option->parse ? option->parse("?", option->place) : nullptr;
    for (struct text word = {}; next_choice(option && option->examples ? option->examples : list, &word);)
        printf("%.*s\n", (int)word.length, word.data);
}

static void offer_options(const struct option_spec *options)
{
    puts("words");
    for (const struct option_spec *option = options; option->name; option++)
        printf("--%s\t%s\n", option->name, option->help);
}

/* A command's line of usage names its arguments first: folders in capitals, or else words between bars. */
static void offer_argument(const char *usage, size_t index, const struct option_spec *options)
{
    for (; index && *usage; index--)
        usage += strcspn(usage, " "), usage += *usage == ' ';
    size_t length = strcspn(usage, " ");
    if (memchr(usage, '|', length)) {
        puts("words");
        for (const char *at = usage; at < usage + length; at += strcspn(at, "| ") + 1)
            printf("%.*s\n", (int)strcspn(at, "| "), at);
    } else if (length && strspn(usage, "[]ABCDEFGHIJKLMNOPQRSTUVWXYZ") == length) {
        puts("dirs");
    } else {
        offer_options(options);
    }
}

static int complete_command(const struct option_spec *options, void *context)
{
    const struct request *request = context;
    bool runs_command = strstr(request->command->arguments, "COMMAND"), options_over = false;
    size_t arguments = 0;
    for (int i = 1; i < request->count; i++) {
        const char *word = request->words[i];
        bool is_option = *word == '-' && !options_over, last = i == request->count - 1;
        const struct option_spec *option = is_option ? find_option(options, word) : nullptr;
        if (!is_option && runs_command)
            return printf("command %d\n", i + 1) < 0;
        bool joined = is_option && strchr(word, '=');
        if (option && option_needs_value(option) && !joined && !last)
            joined = last = ++i == request->count - 1; /* the next word is its value */
        if (last && joined)
            offer_value(option);
        else if (last && is_option)
            offer_options(options);
        else if (last)
            offer_argument(request->command->arguments, arguments, options);
        options_over |= strcmp(word, "--") == 0;
        arguments += !is_option;
    }
    return EXIT_DONE;
}

int complete_words(const struct command *commands, int count, char **words)
{
    for (const struct command *command = commands; count > 1 && command->name; command++)
        if (strcmp(words[0], command->name) == 0)
            return command_inspect(command, complete_command, &(struct request){command, count, words});
    puts("words");
    if (count == 1 && words[0][0] == '-')
        puts("--help\tlist the commands\n--version\tshow the version\n--manual\twrite the manual page, for "
             "man");
    else if (count <= 1 || (count == 2 && strcmp(words[0], "help") == 0))
        for (const struct command *command = commands; command->name; command++)
            printf("%s\t%s\n", command->name, command->summary);
    return EXIT_DONE;
}
