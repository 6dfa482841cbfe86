#include <stdio.h>

#include "cli/cli.h"

static const struct command commands[] = {
    {"record", "[options] -- COMMAND...", "Run a command and record it, with all its children", run_record},
    {"report", "[DIR] [options]", "Show where the time went; without DIR, in the newest recording here",
     run_report},
    {"export", "[DIR] [options]", "Write a recording in another tool's format", run_export},
    {"view", "[DIR] [options]", "Write one page that shows where the time went, and open it", run_view},
    {"control", "DIR pause|resume", "Switch a running recording", run_control},
};

static int print_help(FILE *to, int status)
{
    fputs("usage: ittprof COMMAND [options]\n\nProfiles programs that speak Intel's ITT API, such as those "
          "built on "
          "TBB, OpenMP and oneDNN.\n\n",
          to);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(to, "  %-9s %s\n", commands[i].name, commands[i].summary);
    fputs(
        "\n`ittprof COMMAND --help` lists a command's options, and `ittprof --version` gives the version.\n",
        to);
    return status;
}

int main(int count, char **arguments)
{
    if (count < 2)
        return print_help(stderr, EXIT_USAGE);
    const char *first = arguments[1];
    if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0)
        return print_help(stdout, EXIT_DONE);
    if (strcmp(first, "--version") == 0)
        return puts("ittprof " ITTPROF_VERSION) < 0;
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(first, commands[i].name) == 0)
            return commands[i].run(&commands[i], count - 1, arguments + 1);
    usage_error(NULL, "unknown command '%s'", first);
}
