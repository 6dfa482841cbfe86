/* Finds the arrows between the spans of one process, from their parents and relations.
 *
 * Programs reuse ids and give a span many children, so an arrow is drawn once both its ends are known. It
 * runs forward in time, whichever way the relation was put. */
#pragma once

#include "base/map.h"
#include "pairing/entry.h"

/* An end of an arrow. Only its time and domain mean anything here; the rest is for whoever draws. */
struct anchor {
    int64_t time;
    const struct text *domain; /* never NULL for a span that has begun */
    uint64_t place, number;
    bool started; /* its next arrow's start is written already */
    bool brief;   /* its span takes no time */
};

struct flows {
    size_t limit; /* at least this many of the latest ids are remembered, and at most twice as many */
    /* May change `from`, for later arrows. */
    void (*draw)(void *context, struct anchor *from, const struct anchor *to);
    void *context;
    bool late; /* a span's begin may be given after those of its children */
    size_t waits;
    struct map recent, older;
};

/* Set the first four members before. */
void flows_start(struct flows *flows);
/* Forgets all ids. */
void flows_clear(struct flows *flows);
/* For a span that begins at `here`: first its parent, then its own id. Either may be null. */
void flows_parent(struct flows *flows, struct id parent, struct anchor here);
void flows_define(struct flows *flows, struct id id, struct anchor here);
/* The begin of the span with that id, or NULL. It lasts until the next call. */
struct anchor *flows_find(struct flows *flows, struct id id);
/* Takes relations and the ends of ids. `here` is the entry's time in its task, and has no domain outside one.
 */
void flows_entry(struct flows *flows, const struct entry *entry, struct anchor here);
