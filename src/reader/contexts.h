/* A counter's context, such as its unit, holds for all of its values. So where a filter hides the call that
 * gave it, it is delivered with a value that is shown instead. */
#pragma once

#include "reader/replay.h"

/* For each entry of a counter's value or context, before it is delivered. */
void contexts_take(struct replay *replay, const struct entry *entry, const struct track *track, bool shown);
