/* How far from its own time a record can matter, as the flags that it gives its chunk. A reader with a window
 * goes by them to skip chunks. All of it folds away where the record's type is known at compile time. */
#pragma once

#include "format/event.h"
#include "format/layout.h"

/* Those that a chunk's `opened` counts. */
static ALWAYS_INLINE bool record_opens_task(const struct event *event)
{
    return event->type == REC_TASK_BEGIN || event->type == REC_TASK_BEGIN_FN;
}

/* The compiler cannot see into record_infos, which is in another file. */
static ALWAYS_INLINE enum action record_action(uint8_t type)
{
    static const uint8_t actions[256] = {
#define RECORD(number, symbol, action, kind, flags, function, line) [number] = DO_##action,
#include "format/records.def"
    };
    return (enum action)actions[type];
}

static ALWAYS_INLINE bool record_is_sync(uint8_t type)
{
    enum action action = record_action(type);
    return action == DO_PREPARE || action == DO_CANCEL || action == DO_ACQUIRE || action == DO_RELEASE;
}

/* `outer` tells that no task which began in the chunk is open. */
static ALWAYS_INLINE uint8_t record_reach(const struct event *event, bool outer)
{
    if (event->at || event->at_ns || event->since)
        return CHUNK_GENERAL;
    if (event->type == REC_NODES)
        return CHUNK_NODES;
    if (record_is_sync(event->type))
        return CHUNK_SYNC;
    switch (record_action(event->type)) {
    case DO_PUSH:
        return record_opens_task(event) ? CHUNK_IDS : CHUNK_GENERAL;
    case DO_FORGET:
        return CHUNK_IDS;
    case DO_METADATA: /* text may name a group */
        if (id_is_null(event->id))
            return outer ? CHUNK_OUTER_METADATA : 0;
        return event->variant == VALUE_TEXT ? CHUNK_UNCOUNTED : CHUNK_IDS | CHUNK_METADATA_BY_ID;
    case DO_RELATION: /* a child may take its group's name */
        return event->variant == RELATION_CHILD_OF ? CHUNK_GENERAL : 0;
    case DO_COUNTER:
    case DO_HISTOGRAM:
    case DO_NOTE:
        return 0;
    default:
        return event->type == REC_TASK_END || event->type == REC_MARKER || event->type == REC_SAMPLE
                   ? 0
                   : CHUNK_GENERAL;
    }
}
