#pragma once

#include "base/base.h"

/* Runs `work` where it can open and close descriptors of its own whatever the program does with its own:
 * another thread may be closing them all, or none may be left. `work` must close what it opens, and must
 * take no lock. Returns its result and errno. The caller blocks signals and lets one thread in at a time. */
bool run_aside(bool (*work)(void *argument), void *argument);
/* From now on the work has this one of the program's descriptors too, or with -1 none. Linux only. */
void aside_share(int descriptor);
