#include "cli/cli.h"

int run_view(const struct command *command, int count, char **arguments)
{
    (void)count, (void)arguments;
    usage_error(command, "not built yet");
}
