/* Reads a recording as a picture: everything is on a lane, and on each lane spans nest and come in time
 * order.
 *
 * A thread's lane has its tasks, and its waits where they fit between them. All other spans, and tasks whose
 * own timestamps overlap, go to side lanes, of which there are as many as it takes. */
#pragma once

#include "pairing/flows.h"
#include "reader/calls.h"
#include "reader/reader.h"

enum lane_role { LANE_PROCESS, LANE_THREAD, LANE_SIDE, LANE_COUNTER };

/* A span on its lane. */
struct slice {
    struct lane *lane;
    uint64_t number; /* counts the spans of the recording from 1 */
    uint64_t parent; /* the number of the task around it on its thread, or 0 */
};

/* It lasts until lanes_free(). */
struct lane {
    uint32_t index; /* counts the lanes of the recording from 1 */
    uint32_t depth; /* of open spans */
    int64_t now;    /* of its latest begin or end */
    enum lane_role role;
    const struct process *process;
    const struct lane *parent;               /* a thread's or the process's; NULL for that one */
    const struct text *name, *domain, *unit; /* the last two are a counter's */
    uint32_t tid;                            /* of a thread */
    uint32_t number;                         /* counts the side lanes of one name and parent from 0 */
    uint8_t type;                            /* of a counter's values */
    struct side_lanes *side;
    ARRAY(struct slice) tasks; /* those open on a thread, on whichever lane */
};

/* What happened at one time and is no span: metadata of no task, a histogram, a pause, a JIT method. */
struct note {
    int64_t time;
    const char *kind;
    const struct text *domain;
    struct text name, value;
    bool redundant; /* in a picture, where spans show the same */
};

/* Any function may be NULL. */
struct lane_writer {
    void *context;
    bool sorts;      /* its reader orders events by time, so that a marker fits on its thread's lane */
    bool attributes; /* spans get their metadata */

    /* Before a lane's first use, and again when a thread's name or a counter's unit changes. */
    void (*lane)(void *context, const struct lane *lane);
    void (*enter)(void *context, const struct slice *slice, const struct span *span);
    /* The lane's `now` is the span's end, or that of a span inside it which the program dated later. */
    void (*leave)(void *context, const struct slice *slice, const struct span *span);
    /* The entry's `latest` is the value to show. */
    void (*count)(void *context, const struct lane *lane, const struct entry *entry);
    void (*note)(void *context, const struct lane *lane, const struct note *note);
    /* An anchor's `place` is the index of a lane, and its `number` that of a slice. */
    void (*flow)(void *context, const struct anchor *from, const struct anchor *to);
    /* The lane is a thread's, or the process's if the thread is not known. */
    void (*sample)(void *context, const struct lane *lane, const struct sample *sample);
    const int *stop;
};

struct lanes {
    struct recording *recording;
    struct lane_writer writer;
    ARRAY(struct lane *) all; /* by index; the first is NULL */
    uint64_t spans, lengthened;

    /* Of the process being read. */
    struct lane *process;
    ARRAY(struct lane *) threads;
    struct map sides, counters, open;
    struct flows flows;
};

void lanes_read(struct lanes *lanes, struct recording *recording, const struct filter *filter,
                const struct lane_writer *writer);
void lanes_free(struct lanes *lanes);

/* The lane itself or its parent, whichever is a thread's; or NULL. */
static inline const struct lane *lane_thread(const struct lane *lane)
{
    return lane->role == LANE_THREAD                           ? lane
           : lane->parent && lane->parent->role == LANE_THREAD ? lane->parent
                                                               : nullptr;
}

static inline const struct lane *lane_process(const struct lane *lane)
{
    while (lane->parent)
        lane = lane->parent;
    return lane;
}

static inline bool lane_is_real(const struct lane *counter)
{
    return value_is_real(counter->type);
}

/* For lanes_side.c. */
struct lane *lanes_add(struct lanes *lanes, struct lane model);

/* lanes_side.c */
/* A side lane of `parent` that is free from the span's begin on. It stays taken until side_release(). */
struct lane *side_take(struct lanes *lanes, const struct lane *parent, const struct span *span);
void side_release(struct lane *lane);
void sides_start(struct lanes *lanes);
void sides_clear(struct lanes *lanes);

/* lanes_notes.c */
void notes_take(struct lanes *lanes, const struct lane *thread, const struct entry *entry);
void notes_finish(struct lanes *lanes);
