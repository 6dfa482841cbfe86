/* A lane appends records to a chunk that is mapped from the recording, so each is in the file as soon as the
 * chunk's `used` covers it.
 *
 * A lane is busy during an append. A signal handler that finds it so gives the thread another lane with the
 * next chunk, and the interrupted record, whose time was read earlier, still ends the old one. Thus one
 * thread's chunks follow each other in time, and a longjmp out of the handler harms nothing. */
#pragma once

#include "format/reach.h"
#include "format/record.h"

struct block {
    unsigned char *start; /* of the mapping */
    size_t size;
    uint64_t offset; /* in the file */
};

struct lane {
    uint8_t busy;
    uint8_t flags;
    int32_t depth, lowest; /* of tasks, counted from the start of the chunk */
    uint64_t used;
    uint64_t limit; /* a record may start below it; 0 sends all writers to the slow path */
    uint64_t time;  /* of the last record */
    struct chunk *chunk;
    struct block block;
    struct lane *next;
};

extern struct lane closed_lane;
/* The time from which a record should start a new chunk, for the sake of its clock pair. */
extern uint64_t lane_pair_due;

enum lane_forms {
    FORMS_COMPACT, /* only those, which call nothing */
    FORMS_FIXED,   /* only a general record, with a mask that is known at compile time */
    FORMS_ANY,
};

/* Fails if the record needs a new chunk, or another form. The lane must have been found not busy before `now`
 * was read. */
static ALWAYS_INLINE bool lane_append(struct lane *lane, const struct event *event, uint64_t now,
                                      enum lane_forms forms)
{
    STORE(lane->busy, 1, RELAXED);
    SIGNAL_FENCE();
    uint64_t used = lane->used, delta = now - lane->time;
    struct chunk *chunk = lane->chunk;
    size_t size = 0;
    if (likely(used + event->data.length + event->more.length < lane->limit)) {
        unsigned char *at = chunk->records + used;
        size = forms == FORMS_FIXED ? 0 : record_put_short(at, event, delta);
        if (!size && likely((int64_t)delta >= 0 && now < LOAD(lane_pair_due, RELAXED)) &&
            (forms == FORMS_FIXED || !(size = record_put_long(at, event, delta))) && forms != FORMS_COMPACT) {
            size = record_put_general(at, event, delta, forms == FORMS_FIXED);
            lane->flags |= record_reach(event, lane->depth == lane->lowest);
        }
    }
    if (likely(size)) {
        /* The release keeps a reader of the live file from seeing the length before the bytes. */
        STORE(chunk->used, (uint32_t)(used + size), RELEASE);
        lane->used = used + size;
        lane->time = now;
        if (record_opens_task(event)) {
            lane->depth++;
        } else if (event->type == REC_TASK_END && unlikely(--lane->depth < lane->lowest)) {
            lane->lowest = lane->depth;
            lane->flags &= (uint8_t)~CHUNK_OUTER_METADATA;
        }
    }
    /* The release is for the thread that seals the lane once this one is gone. */
    STORE(lane->busy, 0, RELEASE);
    return size;
}
