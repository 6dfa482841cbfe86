/* What things are called in formats that have one string for each. The texts last as long as the pool. */
#pragma once

#include "export/lanes.h"

/* The command, with the rank, and with the real pid and the host where the pid alone does not tell. */
const struct text *process_title(struct pool *pool, const struct process *process);
/* What a side lane has in common with those that it overflows to. */
const struct text *side_title(struct pool *pool, const struct lane *lane);
/* Tells a lane from the others of its process, or a process from other processes. */
const struct text *lane_title(struct pool *pool, const struct lane *lane);
/* The span's name. A wait or hold has that of its sync object, and so says what it is, and `with_type` on
 * what. */
const struct text *span_title(struct pool *pool, const struct span *span, bool with_type);
/* A domain and a name, as in folded stacks. */
#define TASK_TITLE "[%s] %s"
const struct text *task_title(struct pool *pool, const struct text *domain, const struct text *name);
/* Whether the text is how an integer is printed, so that a format with types may store that instead. */
bool text_is_integer(struct text text, int64_t *number);
