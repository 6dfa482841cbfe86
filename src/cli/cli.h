/* Subcommands and their options. */
#pragma once

#include "reader/reader.h"

enum { EXIT_DONE, EXIT_FAILED, EXIT_USAGE };

/* The one description of an option: the help, the manual page and completion are made from it. */
struct option_spec {
    const char *name;
    char letter;
    /* What its value is called, or NULL for a switch. One that may be left out is as "[=all]". A DIR or a
     * FILE is completed as a path. */
    const char *value;
    const char *help;
    /* Stores the value, and on failure says what was expected. If that is as "a, b or c", those words are
     * completed and suggested. */
    const char *(*parse)(const char *text, void *place);
    void *place;
    const char *examples; /* such a list to complete, where the parser has none */
    const char *group;    /* the heading that it is listed under, or NULL */
};

typedef int option_inspector(const struct option_spec *options, void *context);

struct command {
    const char *name, *arguments, *summary;
    int (*run)(const struct command *command, int count, char **arguments);
    const char *program;       /* for messages, if it is a program of its own and not `ittprof NAME` */
    option_inspector *inspect; /* see command_inspect() */
    void *context;
};

/* Parsers for `struct option_spec`, by what `place` points to. */
const char *option_switch(const char *text, void *boolean);
const char *option_string(const char *text, void *string);
const char *option_size(const char *text, void *bytes);
const char *option_count(const char *text, void *size);

/* Takes the options, of which the last has no name, and with a `filter` those of the reading commands too.
 * Returns the index of the first other argument. For --help and for a mistake it prints, and exits.
 * With `stop_early`, options end at the first other argument. */
int options_parse(const struct command *command, int count, char **arguments,
                  const struct option_spec *options, struct filter *filter, bool stop_early);
[[noreturn]] void usage_error(const struct command *command, const char *format, ...) PRINTF(2);
/* A hint at the word of "a, b or c" that `typed` resembles, or "". */
const char *suggest_choice(const char *list, const char *typed);
/* The one optional argument that is left, or NULL. */
const char *optional_folder(const struct command *command, int count, char **arguments, int first);

int run_record(const struct command *command, int count, char **arguments);
int run_report(const struct command *command, int count, char **arguments);
int run_export(const struct command *command, int count, char **arguments);
int run_view(const struct command *command, int count, char **arguments);
int run_diff(const struct command *command, int count, char **arguments);
int run_control(const struct command *command, int count, char **arguments);
