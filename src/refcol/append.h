/* Appending lines to the drop-in's file in call order, from any thread or signal handler, without a lock.
 *
 * A call writes its line into a draft, claims that much of the current window with one compare-and-swap, and
 * copies it there. A draft also tells others which window is in use, so that it stays mapped, and lets them
 * finish the copy for a call that a signal handler never returned to. */
#pragma once

#include "base/put.h"
#include "format/event.h"
#include "os/clock.h"
#include "recorder/guest.h"

struct draft {
    struct out out;
    struct quick_clock clock;
    char *buffer;
    size_t capacity;
    bool busy, failed;
    struct window *window, *last_window;
    /* The copy that is due, once `claimed` is set. */
    bool claimed;
    uint64_t place;
    struct text line;
};

/* The first member of the sink's part of each thread. */
struct appender {
    struct draft drafts[4]; /* more than one only for calls in signal handlers */
    unsigned reclaimed;
    bool may_fault;
    uint64_t checked_at; /* when `may_fault` was found out */
};

/* Under the guard, as are the next three. */
void append_start(bool json);
void append_settle(bool last);
void append_thread_end(struct appender *appender);
/* See guard_on_abandon(). */
void append_recover(struct appender *victim);

struct draft *draft_start(struct appender *appender);
/* Appends the draft. If that fails, its event, which may be NULL, is added to the losses. */
void draft_finish(struct appender *appender, struct draft *draft, uint64_t now, const struct event *event);
void append_count_lost(void);
