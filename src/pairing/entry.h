/* Events and spans with their names and times filled in: what the reader delivers, what the drop-in makes on
 * the spot, and what every output is written from. Times are nanoseconds. Names are never NULL. */
#pragma once

#include "base/put.h"
#include "format/event.h"
#include "pairing/label.h"

/* The latest metadata of one key, as text. */
struct attribute {
    struct attribute *next;
    const struct text *key;
    size_t size; /* of the allocation */
    struct text value;
};

/* All that nests on a track has the kind KIND_TASK, and its label may say more: a call, a wait, a kernel. */
struct span {
    int64_t begin, end;
    const struct text *domain, *name;
    struct attribute *attributes;
    uint32_t pid, tid;
    uint8_t kind;
    uint8_t scope;   /* of a marker */
    bool whole;      /* given in one call */
    bool unfinished; /* it ends only because its process or its thread's data does */
    bool has_ids;    /* otherwise `id`, `parent` and `serial` are not set */
    bool has_path;   /* the reader's: `path` was set for a sample. One store clears it and `has_ids` */
    struct id id, parent;
    uint64_t serial; /* tells spans without an id apart */

    /* The reader's. */
    const struct label *label;
    const struct tracepoint *tracepoint; /* for making the label of a span outside the stack */
    int64_t children;                    /* time in tasks directly inside */
    uint32_t path;                       /* this task with those around it */
    uint32_t sibling;                    /* the next task down the stack whose label hashes alike, plus one */
    bool recursive;                      /* inside a task of the same label */
    bool selected;                       /* chosen by --task, or inside a task that is */
    bool announced;
    bool in_wait; /* set only on the stack, under a label that is no task's: a wait is around it */
};

struct entry {
    const struct event *event;
    int64_t time, since;
    uint32_t pid, tid;
    const struct text *domain, *name, *label;
    const struct tracepoint *tracepoint; /* the reader's: that of `name`, or NULL */
    const struct span *within;           /* the thread's innermost task, or NULL */
    struct span *opened, *closed;
    /* A counter's value, which differs from the event's when a later change was recorded first. */
    uint64_t latest;
    bool selected; /* the reader's: --task lets it through */
};

/* Tracks are shown as threads with ids from here, above any that the kernel gives out. */
enum { FIRST_TRACK_TID = 1 << 30 };

extern const struct text no_text;

/* The marker or the submitted frame that the entry is. */
struct span span_of_whole(const struct entry *entry);

/* Sets the attribute from a metadata event. A formatted one has the key "metadata". Needs memory_get(). */
void attributes_set(struct attribute **attributes, const struct entry *metadata);
void attributes_free(struct attribute **attributes);

/* These return the end, and need VALUES_ROOM bytes for each byte of data. */
enum { VALUES_ROOM = 9 };
/* One number. */
char *put_value(char *at, uint64_t bits, uint64_t type);
/* Each number followed by a semicolon. */
char *put_values(char *at, struct text data, uint64_t type);
size_t values_count(struct text data, uint64_t type);

static inline char *put_id(char *at, struct id id)
{
    if (id_is_null(id))
        return PUT(at, "0,0,0");
    return put_unsigned(PUT(put_unsigned(PUT(put_unsigned(at, id.d1), ","), id.d2), ","), id.d3);
}

/* Steps through the items of a counter's context. */
bool context_next(struct text *items, const char **key, struct text *value);
