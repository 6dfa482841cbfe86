/* Finding the run that this process belongs to. Runs aside, since it opens files. */
#pragma once

#include <limits.h>

#include "format/layout.h"
#include "os/process.h"

struct membership {
    char folder[PATH_MAX];
    struct run_header *run; /* shared with all its processes on this host */
    uint64_t max_size;      /* this host's share, or 0 */
    bool launched;          /* by `ittprof record`, which then does the warning */
};

/* Joins the run of ITTPROF_OUTPUT or starts one. On failure errno has the cause and `folder` is set. */
bool join_run(struct membership *membership, const struct ancestor *ancestors, size_t count);
