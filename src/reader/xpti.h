/* What the records of XPTI need beyond their actions. */
#pragma once

#include "reader/replay.h"

/* Comes before each event's action. Turns the begins and ends of a stream that does not nest into those of
 * overlapped tasks. Returns false for an event that is to be passed over. */
bool xpti_take(struct replay *replay, struct stack *stack, struct event *event, int64_t time);
/* Ends the innermost spans, as unfinished, if they are XPTI's and its tracing had stopped by `time`. */
void xpti_cut(struct replay *replay, struct stack *stack, int64_t time);
/* Gives the span the metadata that the event carries, if any is wanted. */
void xpti_describe(const struct replay *replay, struct span *span, const struct event *event);
/* A kernel's name without the functions and wrappers around it. Any other name stays as it is. */
const struct text *xpti_short_name(struct pool *pool, struct text name);
