/* The folder that `record` writes to, from choosing it to saying what is in it. The ranks of a job share one,
 * and each sees to its own files alone. */
#pragma once

#include <limits.h>

#include "base/base.h"

struct place {
    char shown[PATH_MAX], absolute[PATH_MAX];
    uint64_t run;
    int32_t rank;  /* or -1, unless other ranks share the folder */
    bool is_new;   /* the folder was not there */
    bool is_first; /* this process started the run, and speaks for it */
};

/* Without an `output` it takes a fresh name in the current folder. */
bool place_choose(struct place *place, const char *output, uint64_t max_size, bool paused);
/* The command never ran, so the folder is free for another try. */
void place_undo(const struct place *place);
/* The command has ended. */
void place_finish(const struct place *place);
