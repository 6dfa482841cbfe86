/* The help, the manual page and the shells' completion, all made from the tables of commands and options. */
#pragma once

#include "cli/cli.h"
#include "host/output.h"

/* These tables end with an item that has no name. Each function returns the exit code. */

int help_commands(const struct command *commands, int descriptor);
int help_options(const struct command *command, const struct option_spec *options);
int manual_print(const struct command *commands);
/* `words` are those after the program's name, up to the cursor. */
int complete_words(const struct command *commands, int count, char **words);

/* "ittprof report". It lasts until the next call. */
const char *command_invocation(const struct command *command);
/* Runs the command as far as its table of options, and exits with what `inspect` makes of that. */
int command_inspect(const struct command *command, option_inspector *inspect, void *context);

/* "-o, --output DIR". The caller frees it. */
char *option_term(const struct option_spec *option);
bool option_needs_value(const struct option_spec *option);
/* Steps through a list such as "a, b or c", starting from an empty `word`. Other text has no words. */
bool next_choice(const char *list, struct text *word);
