#include "recorder/emit.h"

#include <errno.h>

#include "base/hash.h"
#include "format/pause.h"
#include "recorder/sink.h"

static uint32_t open_word, closed_word = 1;

struct lane closed_lane = {.busy = 1};
uint64_t lane_pair_due;
uint32_t emit_code_changes;
const uint32_t *emit_gate = &closed_word;

static uint32_t *pause_word = &open_word;
static bool is_diverted;

/* Fingerprints of spans that began in a pause, so that their ends can be left out too. One that is
 * overwritten only lets an end through, which the reader passes over. */
static uint64_t hidden_spans[4096];

static void set_gate(void)
{
    STORE(emit_gate, is_diverted ? &closed_word : pause_word, RELEASE);
}

void recording_obey(uint32_t *word)
{
    if (pause_word != &closed_word)
        STORE(pause_word, word ? word : &open_word, RELEASE);
    set_gate();
}

void recording_divert(bool diverted)
{
    is_diverted = diverted;
    set_gate();
}

static uint32_t pause_state(void)
{
    return LOAD(*LOAD(pause_word, ACQUIRE), RELAXED);
}

bool recording_is_paused(void)
{
    return pause_state() & 1;
}

/* A process follows its parent's pauses until it has a say itself. */
void recording_pause(bool paused)
{
    struct guard guard;
    if (!guard_enter(&guard))
        return;
    uint32_t *own = sink_own_pause_word();
    own = own ? own : &open_word;
    pause_word_set(own, paused);
    recording_obey(own);
    guard_leave(&guard);
}

void recording_detach(void)
{
    struct guard guard;
    if (!guard_enter(&guard))
        return;
    recording_obey(&closed_word);
    guard_leave(&guard);
}

void recording_ignore_thread(void)
{
    struct thread *thread = thread_current();
    if (thread)
        thread->ignored = true;
    locals.lane = &closed_lane;
}

static bool span_is_hidden(const struct thread *thread, const struct event *event)
{
    const struct record_info *info = event_info(event);
    bool by_name = info->kind == KIND_EVENT, local = by_name && !(info->flags & IS_ANY_THREAD);
    uint64_t key[] = {info->kind,
                      by_name ? event->name : event->domain,
                      local ? thread->serial : 0,
                      event->id.d1,
                      event->id.d2,
                      event->id.d3};
    uint64_t print = hash_bytes(key, sizeof key, pause_state());
    uint64_t *place = &hidden_spans[print % COUNT_OF(hidden_spans)];
    if (info->action == DO_OPEN)
        return STORE(*place, print, RELAXED), true;
    return __atomic_compare_exchange_n(place, &print, 0, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

/* A pause hides what begins in it. What began before it still gets its true end. */
static bool pause_hides(struct thread *thread, const struct event *event)
{
    const struct record_info *info = event_info(event);
    if (info->flags & IS_ALWAYS)
        return false;
    if (!thread->saw_pause) {
        thread->saw_pause = true;
        sink_write(thread, &(struct event){.type = REC_PAUSE_SEEN});
    }
    switch (info->action) {
    case DO_PUSH:
        return thread->hidden++, true;
    case DO_POP:
        return thread->hidden ? (thread->hidden--, true) : false;
    case DO_OPEN:
    case DO_CLOSE:
        return span_is_hidden(thread, event);
    default:
        return true;
    }
}

/* From here on the reader keeps count of the hidden tasks that are still open. */
static void hand_over_hidden(struct thread *thread)
{
    uint32_t hidden = __atomic_exchange_n(&thread->hidden, 0, __ATOMIC_RELAXED);
    if (hidden)
        sink_write(thread, &(struct event){.type = REC_HIDDEN_TASKS, .value = hidden});
}

void emit_slow(const struct event *event)
{
    if (unlikely(locals.guarded))
        return;
    int error = errno;
    locals.unproven = false;
    locals.has_called = true;
    struct thread *thread = thread_current();
    if (unlikely(!thread)) {
        if (event_counts(event))
            sink_tally(nullptr, TALLY_LOST);
        return;
    }
    bool paused = thread->ignored || recording_is_paused();
    if (unlikely(thread->hidden) && (!paused || event->type == REC_SET_TRACK))
        hand_over_hidden(thread);
    thread->saw_pause &= paused;
    if (likely(!paused) || !pause_hides(thread, event))
        sink_write(thread, event);
    struct lane *fast = thread->fast;
    locals.lane = fast && !paused ? fast : &closed_lane;
    STORE(thread->fast, fast, RELEASE); /* for whoever reaps this thread */
    errno = error;
}

void emit(const struct event *event)
{
    if (!emit_fast(event, FORMS_ANY))
        emit_slow(event);
    if (event_info(event)->action == DO_CODE) /* after the record, for nodes in that code */
        __atomic_fetch_add(&emit_code_changes, 1, __ATOMIC_RELEASE);
}

void emit_unasked(const struct event *event)
{
    struct thread_locals before = locals;
    emit(event);
    locals.unproven = before.unproven;
    locals.has_called = before.has_called;
    if (before.lane == &closed_lane)
        locals.lane = &closed_lane;
}

void emit_tally(enum tally tally)
{
    locals.unproven = false;
    locals.has_called = true;
    const struct thread *thread = thread_current();
    if (thread)
        sink_tally(thread, tally);
}
