/* Running the user's command as if nothing stood between it and the shell. */
#pragma once

#include "base/base.h"

/* Runs it to its end and sets its wait status. If it cannot be started, says why, sets the status that a
 * shell would give, and fails. `own_arguments` is main's, from any of them on. Signals stay blocked
 * afterwards. */
bool child_run(char **command, char **own_arguments, int *status);
/* Ends this process as that one ended. */
[[noreturn]] void child_mimic(int status);
