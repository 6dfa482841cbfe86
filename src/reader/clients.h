/* What is known of how particular libraries use the API, so that reports can speak their users' language. */
#pragma once

#include "reader/replay.h"

void clients_start(struct replay *replay);
/* Learns from an entry, and puts times inside its data, if it has any, into nanoseconds in `scratch`. */
void clients_take(struct replay *replay, struct entry *entry, struct event *event, uint64_t scratch[4]);
/* A better name for the task that the entry begins, or the one it has. */
const struct text *client_task_name(struct replay *replay, const struct entry *entry);
const struct text *client_span_name(struct replay *replay, const struct span *span);

/* Finds `key=value` or `key=[value]` in formatted metadata. */
bool formatted_field(struct text formatted, struct text key, struct text *value);
