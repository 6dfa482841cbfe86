/* Pairs the begins and ends of spans that are found by a key, within one process: overlapped tasks, regions,
 * frames, events, waits and holds. Nested tasks need only a stack, and do not come here.
 *
 * Events, waits and holds are *loose*: programs rightly leave many without an end, so each thread keeps only
 * its latest LOOSE_LIMIT, and outputs show one only once it has ended. */
#pragma once

#include "base/list.h"
#include "base/map.h"
#include "pairing/entry.h"

enum { LOOSE_LIMIT = 4096 };

struct pairing_thread {
    struct list loose;
    uint64_t last_object; /* of its latest sync call */
    int64_t last_sync;
};

struct pairing {
    /* Returns a lasting copy, or NULL. */
    const struct text *(*intern)(void *context, struct text text);
    /* Takes a span that ends without a call of its own. May be NULL. */
    void (*retire)(void *context, struct span *span);
    void *context;

    uint64_t stray_ends;
    bool saw_pause; /* after one, an end may well lack its begin */
    struct open_span **buckets;
    size_t capacity, count;
    uint64_t serials;
    struct list firm;
    struct pairing_thread any_thread;
    struct map objects, counters;
};

static inline bool kind_is_loose(enum kind kind)
{
    return kind == KIND_EVENT || kind == KIND_WAIT || kind == KIND_HOLD;
}

void pairing_start(struct pairing *pairing);
/* Takes the process's entries in time order. Sets their `opened`, `closed` and `latest`, and for a call on a
 * sync object its type as `domain` and its `name`, which is empty if it has none. */
void pairing_feed(struct pairing *pairing, struct pairing_thread *thread, struct entry *entry);
/* Frees an entry's `closed` span. */
void pairing_release(struct span *span);
/* The open overlapped task, region or frame with that id, or NULL. */
struct span *pairing_find(const struct pairing *pairing, const struct entry *entry);
/* Whether the thread has an event, a wait or a hold open that began by then. */
bool pairing_has_loose(const struct pairing_thread *thread, int64_t time);
/* The address of the sync object that a wait or hold is on. */
uint64_t pairing_object(const struct span *span);

/* Both retire what is still open, as of `time`. */
void pairing_end_thread(struct pairing *pairing, struct pairing_thread *thread, int64_t last_call,
                        int64_t time);
void pairing_end(struct pairing *pairing, int64_t time);
