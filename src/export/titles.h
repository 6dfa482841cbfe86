/* What things are called in formats that have one string for each. The texts last as long as the pool. */
#pragma once

#include "export/lanes.h"

/* The command, with the rank, and with the real pid and the host where the pid alone does not tell. */
const struct text *process_title(struct pool *pool, const struct process *process);
/* Tells a lane from the others of its process, or a process from other processes. */
const struct text *lane_title(struct pool *pool, const struct lane *lane);
/* The span's name. A wait or hold has that of its sync object, and so says what it is. */
const struct text *span_title(struct pool *pool, const struct span *span);
/* "[domain] name", as in folded stacks. */
const struct text *task_title(struct pool *pool, const struct text *domain, const struct text *name);
/* Whether the text is how an integer is printed, so that a format with types loses nothing by storing that.
 */
bool text_is_integer(struct text text, int64_t *number);
