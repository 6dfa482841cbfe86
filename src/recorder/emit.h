/* What sources call to record an event, and the switches that decide whether it is recorded.
 * All of it is safe in a signal handler and preserves errno. */
#pragma once

#include "os/clock.h"
#include "recorder/guest.h"
#include "recorder/lane.h"

/* Events pass the fast path while this word is even. */
extern const uint32_t *emit_gate;

static ALWAYS_INLINE bool emit_fast(const struct event *event, enum lane_forms forms)
{
    struct lane *lane = locals.lane;
    if (unlikely((LOAD(lane->busy, RELAXED) | *(const volatile uint8_t *)LOAD(emit_gate, RELAXED)) & 1))
        return false;
    return lane_append(lane, event, clock_counter(), forms);
}

/* Just the compact forms, which call nothing. If it fails, emit the event in another way. */
static ALWAYS_INLINE bool emit_compact(const struct event *event)
{
    return emit_fast(event, FORMS_COMPACT);
}

bool recording_is_paused(void);

/* Does for a task's begin or end what emit_slow() would, if a pause hides it and there is no more to do. */
static ALWAYS_INLINE bool emit_hidden_task(bool begins)
{
    struct thread *thread = locals.thread;
    if (!thread || !thread->saw_pause || !thread_known() || !recording_is_paused() || locals.guarded ||
        (!begins && !thread->hidden))
        return false;
    locals.unproven = false;
    locals.has_called = true;
    thread->hidden += begins ? 1 : -1U;
    return true;
}

void emit_slow(const struct event *event);

/* For calls that come in millions: the encoder is inlined for just the fields given. The second copy of the
 * event is never built unless it is needed. */
#define EMIT_HOT(...)                                                              \
    do {                                                                           \
        if (unlikely(!emit_fast(&(const struct event){__VA_ARGS__}, FORMS_FIXED))) \
            emit_slow(&(const struct event){__VA_ARGS__});                         \
    } while (0)

void emit(const struct event *event);
#define EMIT(...) emit(&(const struct event){__VA_ARGS__})

/* For an event that no call of the program made. The program's next call finds the thread as it left it. */
void emit_unasked(const struct event *event);
/* Counts the records that have said where code is, outside the loader's modules. */
extern uint32_t emit_code_changes;

/* Counts a call that leaves no event. */
void emit_tally(enum tally tally);

void recording_pause(bool paused);
/* Pauses for good. */
void recording_detach(void);
void recording_ignore_thread(void);

/* For sinks, under the guard: obey this pause word, unless the process has detached. */
void recording_obey(uint32_t *pause_word);
/* For sinks, under the guard: close the fast path of all threads, or open it again. */
void recording_divert(bool diverted);
