/* ittprof(1), in the macros of man(7). The build runs this, so the page lists what the command takes. */
#include <ctype.h>

#include "cli/help.h"

static const char description[] =
    ".SH DESCRIPTION\n"
    "TBB, OpenMP, oneDNN, OpenCV, PyTorch and SYCL say what they are doing through Intel's ITT API or XPTI.\n"
    ".B ittprof\n"
    "records that together with sampled call paths, and shows which tasks took the time and which code ran\n"
    "inside them. It needs no recompiling, no root and no daemon.\n"
    ".PP\n"
    "A recording is a folder. Without\n.IR DIR ,\n"
    "a reading command takes the newest one in the current folder.\n"
    ".SH COMMANDS\n";

static const char ending[] =
    ".SH VALUES\n"
    ".TP\n.I TIME\n"
    "1.5s, 20ms, 3us, 2min or 1h. A bare number is seconds.\n"
    ".TP\n.I SIZE\n"
    "500MB and 2GB are powers of 1000; 64k, 10M and 2GiB are powers of 1024.\n"
    ".TP\n.I LIST\n"
    "Items between commas, and ranges of numbers, as in 0,4\\-7.\n"
    ".TP\n.IR GLOB \", \" GLOBS\n"
    "* is any text and ? any one character; all else is literal. In a list, one that starts with ! leaves "
    "out.\n"
    ".SH EXIT STATUS\n"
    "The reading commands exit 0 when done, 1 on failure and 2 for wrong usage.\n"
    ".B diff \\-\\-fail\\-above\n"
    "exits 1 too if something grew by more than that, or if a recording is not whole.\n"
    ".PP\n.B record\n"
    "exits as its command does; with 127 or 126 if that cannot be started, 125 if the recording cannot be\n"
    "made, and 2 for wrong usage.\n"
    ".SH ENVIRONMENT\n"
    ".TP\n.B ITTPROF_*\n"
    "Each option of\n.B record\nis also a variable:\n.B \\-\\-max\\-size\nis\n.BR ITTPROF_MAX_SIZE .\n"
    ".TP\n.B ITTPROF_DEBUG_PATH\n"
    "Folders with separate debug files, between colons, in place of\n.IR /usr/lib/debug .\n"
    ".TP\n.B NO_COLOR\n"
    "Unless it is empty, there is no colour. Nor is there any when the output is no terminal, or when\n"
    ".B TERM\nis dumb.\n"
    ".SH EXAMPLES\n"
    ".EX\n"
    "ittprof record \\-o old \\-\\- ./app\n"
    "ittprof report old \\-\\-task step\n"
    "ittprof record \\-o new \\-\\- ./app\n"
    "ittprof diff old new \\-\\-fail\\-above 10\n"
    ".EE\n"
    ".SH SEE ALSO\n"
    "The pages in the\n.I docs\nfolder of ittprof's source, starting with\n.IR usage.md .\n";

struct manual {
    struct output output;
    const struct command *command;      /* whose turn it is */
    const struct option_spec *filtered; /* a table with the filters, which are listed once */
};

/* Text between backquotes is bold. With `syntax` all is, but for words in capitals, which are italic. */
static void write_text(struct output *output, const char *text, bool syntax)
{
    bool quoted = false;
    char font = 'R';
    output_text(output, TEXT("\\&"));
    for (const char *at = text; *at; at++) {
        quoted ^= *at == '`';
        char wanted = quoted ? 'B' : 'R';
        if (syntax && !strchr("[]|,. ", *at))
            wanted = isupper((unsigned char)*at) ? 'I' : 'B';
        if (wanted != font)
            output_format(output, "\\f%c", font = wanted);
        if (*at != '`')
            output_text(output, *at == '-' ? TEXT("\\-") : *at == '\\' ? TEXT("\\e") : (struct text){at, 1});
    }
    output_text(output, TEXT("\\fR\n"));
}

static void write_syntax(struct output *output, char *text)
{
    write_text(output, text, true);
    free(text);
}

static void write_options(struct output *output, const struct option_spec *options, bool filters)
{
    for (const struct option_spec *option = options; option->name; option++) {
        if (!option->group == filters || !option->parse)
            continue;
        output_text(output, TEXT(".TP\n"));
        char *term = option_term(option);
        write_text(output, term + strspn(term, " "), true);
        free(term);
        write_text(output, option->help, false);
    }
}

static int write_command(const struct option_spec *options, void *context)
{
    struct manual *manual = context;
    struct output *output = &manual->output;
    const struct command *command = manual->command++;
    const struct option_spec *last = options;
    while (last[1].name)
        last++;
    output_format(output, ".SS %s\n", command->name);
    write_syntax(output, format_string("ittprof %s %s", command->name, command->arguments));
    char *summary =
        format_string("%s.%s", command->summary, last->group ? " It takes the filters below." : "");
    output_text(output, TEXT(".PP\n"));
    write_text(output, summary, false);
    free(summary);
    write_options(output, options, false);
    if (last->group)
        manual->filtered = options;
    /* A table lasts while its command runs, so the next command runs inside this one. */
    if (manual->command->name)
        return command_inspect(manual->command, write_command, manual);

    output_text(output, TEXT(".SH FILTERS\nTimes count from the start of the recording.\n"));
    write_options(output, manual->filtered ? manual->filtered : options, true);
    output_text(output, TEXT(ending));
    return output_close(output, true) ? EXIT_DONE : EXIT_FAILED;
}

int manual_print(const struct command *commands)
{
    struct manual manual = {.command = commands};
    struct output *output = &manual.output;
    output_open(output, nullptr);
    output_text(output,
                TEXT(".TH ITTPROF 1 \"\" \"ittprof " ITTPROF_VERSION "\" \"User Commands\"\n.nh\n.ad l\n"
                     ".SH NAME\nittprof \\- profile programs that speak ITT or XPTI\n.SH SYNOPSIS\n.nf\n"));
    for (const struct command *command = commands; command->name; command++)
        write_syntax(output, format_string("ittprof %s %s", command->name, command->arguments));
    write_syntax(output, format_string("ittprof [COMMAND] --help"));
    write_syntax(output, format_string("ittprof --version|--manual"));
    output_text(output, TEXT(".fi\n"));
    output_text(output, TEXT(description));
    return command_inspect(commands, write_command, &manual);
}
