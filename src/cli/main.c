#include <unistd.h>

#include "cli/help.h"
#include "cli/suggest.h"

static const struct command commands[] = {
    {"record", "[options] -- COMMAND...", "Run a command and record it, with all its children", run_record},
    {"report", "[DIR] [options]", "Show where the time went; without DIR, in the newest recording here",
     run_report},
    {"export", "[DIR] [options]", "Write a recording in another tool's format", run_export},
    {"view", "[DIR] [options]", "Write one page that shows where the time went, and open it", run_view},
    {"diff", "OLD NEW [options]", "Show what got slower or faster between two recordings", run_diff},
    {"control", "DIR pause|resume", "Switch a running recording", run_control},
    {0},
};

static int print_version(void)
{
    struct output output;
    output_open(&output, nullptr);
    output_text(&output, TEXT("ittprof " ITTPROF_VERSION "\n"));
    return output_close(&output, true) ? EXIT_DONE : EXIT_FAILED;
}

static const struct command *find_command(const char *word)
{
    static const char *const others[] = {"help", "--help", "--version", "--manual"};
    struct suggestion suggestion = {text_of(word)};
    for (const struct command *command = commands; command->name; command++) {
        if (strcmp(word, command->name) == 0)
            return command;
        suggestion_offer(&suggestion, text_of(command->name));
    }
    for (size_t i = 0; i < COUNT_OF(others); i++)
        suggestion_offer(&suggestion, text_of(others[i]));
    usage_error(nullptr, "unknown command '%s'%s", word, suggestion_hint(&suggestion, ""));
}

int main(int count, char **arguments)
{
    if (count < 2) {
        help_commands(commands, STDERR_FILENO);
        return EXIT_USAGE;
    }
    const char *first = arguments[1];
    bool help = strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0;
    if (help && count == 2)
        return help_commands(commands, STDOUT_FILENO);
    if (strcmp(first, "--version") == 0)
        return print_version();
    if (strcmp(first, "--manual") == 0)
        return manual_print(commands);
    if (strcmp(first, "--complete") == 0)
        return complete_words(commands, count - 2, arguments + 2);
    const struct command *command = find_command(arguments[1 + help]);
    return help ? command->run(command, 2, (char *[]){arguments[2], "--help", nullptr})
                : command->run(command, count - 1, arguments + 1);
}
