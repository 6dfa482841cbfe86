#include "cli/help.h"

#include <stdio.h>

#include "cli/table.h"
#include "host/terminal.h"

enum { NARROWEST_HELP = 28 };

const char *command_invocation(const struct command *command)
{
    static char words[64];
    if (!command || command->program)
        return command ? command->program : "ittprof";
    snprintf(words, sizeof words, "ittprof %s", command->name);
    return words;
}

/* A term with its meaning beside it, or below it where there is no room. */
static void print_term(struct output *output, const char *term, size_t term_width, const char *meaning)
{
    size_t width = terminal_width(output->descriptor), indent = term_width + 4;
    if (width && width < indent + NARROWEST_HELP)
        output_format(output, "  %s\n%*s", term, (int)(indent = 10), "");
    else
        output_format(output, "  %-*s  ", (int)term_width, term);
    print_wrapped(output, STYLE_PLAIN, meaning, indent);
}

int help_commands(const struct command *commands, int descriptor)
{
    struct output output;
    output_open(&output, nullptr);
    output.descriptor = descriptor;
    print_line(&output, "usage: ittprof COMMAND [options]");
    output_text(&output, TEXT("\n"));
    print_line(&output,
               "Profiles programs that speak Intel's ITT API or XPTI, such as those built on TBB, OpenMP, "
               "oneDNN and SYCL.");
    output_text(&output, TEXT("\n"));
    for (const struct command *command = commands; command->name; command++)
        print_term(&output, command->name, strlen("control"), command->summary);
    output_text(&output, TEXT("\n"));
    print_line(&output, "`ittprof COMMAND --help` lists a command's options, `man ittprof` has them all, and "
                        "`ittprof --version` gives the version.");
    return output_close(&output, true) ? EXIT_DONE : EXIT_FAILED;
}

char *option_term(const struct option_spec *option)
{
    return format_string("%s --%s%s%s", option->letter ? (char[]){'-', option->letter, ',', 0} : "   ",
                         option->name, option_needs_value(option) ? " " : "",
                         option->value ? option->value : "");
}

int help_options(const struct command *command, const struct option_spec *options)
{
    struct output output;
    size_t width = 0;
    output_open(&output, nullptr);
    print_line(&output, "usage: %s %s", command_invocation(command), command->arguments);
    output_text(&output, TEXT("\n"));
    print_line(&output, "%s.", command->summary);
    output_text(&output, TEXT("\n"));
    for (const struct option_spec *option = options; option->name; option++) {
        char *term = option_term(option);
        width = MAX(width, strlen(term));
        free(term);
    }
    for (const struct option_spec *option = options; option->name; option++) {
        if (option > options && option->group != option[-1].group)
            print_title(&output, option->group);
        char *term = option_term(option);
        print_term(&output, term, width, option->help);
        free(term);
    }
    return output_close(&output, true) ? EXIT_DONE : EXIT_FAILED;
}
