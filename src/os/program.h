/* What exec would make of a file. All of it is safe after vfork and in a signal handler, takes little
 * stack, and may set errno. */
#pragma once

#include "base/base.h"

/* Whether its loader would take a library of ours from LD_PRELOAD. */
enum program_kind {
    PROGRAM_MISSING,
    PROGRAM_PLAIN, /* yes, as far as can be told */
    PROGRAM_STATIC,
    PROGRAM_PRIVILEGED,
    PROGRAM_FOREIGN, /* it would complain, or refuse to start */
};

/* Of a script, that of its interpreter. */
enum program_kind program_kind(const char *path);
/* Of the file that execvp would run. */
enum program_kind program_kind_in_path(const char *command);
/* Completes "could not be sampled: ...", or is NULL if nothing stands in the way. */
const char *program_obstacle(enum program_kind kind);
