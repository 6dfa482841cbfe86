#include "refcol/append.h"

#include <errno.h>

#include "base/memory.h"
#include "base/mend.h"
#include "format/layout.h"
#include "lines/json_line.h"
#include "lines/text_line.h"
#include "os/bus.h"
#include "os/clock.h"
#include "os/pages.h"
#include "os/races.h"
#include "os/warn.h"
#include "refcol/logfile.h"

/* How long the answer of bus_is_caught() is trusted, in nanoseconds or less. */
#define CHECK_INTERVAL 40000
/* Other threads wait this long once the process is about to end, so that they do not die in mid-line. */
#define EXIT_GRACE (200 * (uint64_t)MILLISECOND)
/* A copy that takes longer at exit is of a thread that is stuck in a signal handler, or has left it. */
#define COPY_PATIENCE_MS 500
#define SMALLEST_DRAFT (2 * KIB)
#define LARGEST_KEPT_DRAFT (256 * KIB)

static struct window no_window = {.claimed = WINDOW_CLOSED};
static struct window *current = &no_window;

static struct {
    bool json, open;
    uint32_t cause;
    uint64_t lost;
    bool trimmed;
    struct list windows; /* those still mapped */
    uint64_t ended_at;
    const struct thread *ending_thread;
} state;

static struct appender *appender_of(const struct link *link)
{
    return (struct appender *)CONTAINER_OF(link, struct thread, link)->sink;
}

static bool repair(const void *address)
{
    struct thread *thread = thread_known();
    for (size_t i = 0; thread && i < COUNT_OF(appender_of(&thread->link)->drafts); i++)
        if (window_repair(appender_of(&thread->link)->drafts[i].window, address))
            return true;
    return window_repair(logfile_poked_window(), address);
}

static void stop(uint32_t cause)
{
    if (state.cause)
        return;
    state.cause = cause;
    warn_once("%s %s: %s; the program goes on, and its calls are not logged",
              state.open ? "stopped writing" : "cannot write to", logfile_path(), stop_cause_text(cause));
}

/* A signal handler may have forked, and the child may return to a call that is about to use the parent's
 * window. It must find the window closed, or else something harmless to write to. */
static void leave_parent(void)
{
    const struct thread *thread = locals.thread;
    __atomic_fetch_or(&current->claimed, WINDOW_CLOSED, __ATOMIC_RELAXED);
    for (size_t i = 0; thread && i < COUNT_OF(appender_of(&thread->link)->drafts); i++) {
        const struct window *window = appender_of(&thread->link)->drafts[i].window;
        if (window && window->pages)
            pages_reserve(window->pages, window->mapped);
    }
}

/* Before the guest's own handler, which forgets the thread. */
__attribute__((constructor(101))) static void load(void)
{
    process_on_fork(leave_parent);
}

void append_start(bool json)
{
    memset(&state, 0, sizeof state);
    STORE(current, &no_window, RELEASE);
    state.json = json;
    state.open = logfile_open(json);
    if (state.open)
        bus_catch(repair);
    else
        stop((uint32_t)errno);
}

static bool no_more_room(struct out *, size_t)
{
    return false;
}

static struct text loss_line(void)
{
    static char line[1024];
    struct out out = {line, line + sizeof line, no_more_room};
    uint32_t pid = process_id();
    if (state.json)
        json_losses(&out, &(struct entry){.time = (int64_t)clock_monotonic(), .pid = pid, .tid = pid},
                    state.lost);
    else
        text_losses(&out, state.lost);
    return (struct text){line, (size_t)(out.at - line)};
}

/* The first event of a JSON array takes no comma. */
static struct text line_at(const struct window *window, uint64_t place, struct text line)
{
    bool first = state.json && window->offset + place == 1;
    return (struct text){line.data + first, line.length - first};
}

/* The count is kept current in the file, where it outlives a kill. */
static void count_lost(void)
{
    state.lost++;
    uint64_t end = LOAD(current->claimed, RELAXED) & ~WINDOW_CLOSED;
    if (!state.open || !state.cause)
        return;
    if (state.trimmed || current == &no_window)
        logfile_trim(loss_line());
    else
        logfile_poke(current, end, line_at(current, end, loss_line()));
}

COLD void append_count_lost(void)
{
    struct guard guard;
    if (!guard_enter(&guard))
        return;
    count_lost();
    guard_leave(&guard);
}

/* Whether a thread other than `except` uses the window, or any window if that is NULL. */
static bool in_use(const struct window *window, const struct thread *except)
{
    LIST_EACH (link, threads_all())
        for (size_t i = 0; i < COUNT_OF(appender_of(link)->drafts); i++) {
            const struct window *used = LOAD(appender_of(link)->drafts[i].window, ACQUIRE);
            if (used && used != &no_window && (!window || used == window) &&
                (!except || link != &except->link))
                return true;
        }
    return false;
}

static void unmap_unused_windows(void)
{
    LIST_EACH (link, &state.windows) {
        struct window *window = CONTAINER_OF(link, struct window, link);
        if (window == current)
            continue;
        if (in_use(window, nullptr)) {
            pages_drop(window->pages, window->mapped); /* they stay in the file, and come back if touched */
            continue;
        }
        list_remove(&state.windows, link);
        pages_put(window->pages, window->mapped);
    }
}

static void close_current(void)
{
    if (current != &no_window)
        logfile_close_window(current);
}

static void next_window(size_t need)
{
    close_current();
    struct window *window = memory_get(sizeof *window);
    if (!window || !logfile_extend(window, need, state.ended_at)) {
        stop(window ? (uint32_t)errno : ENOMEM);
        return;
    }
    state.trimmed = state.ended_at;
    list_append(&state.windows, &window->link);
    STORE(current, window, RELEASE);
    unmap_unused_windows();
}

static bool claim(struct draft *draft, struct text line)
{
    struct window *window = LOAD(current, ACQUIRE);
    STORE(draft->window, window, RELAXED); /* the exchange below publishes it */
    /* Starting where our last line ended, and not from a load, fetches a contended cache line only once. */
    uint64_t place = window == draft->last_window ? draft->place + draft->line.length : 0;
    draft->last_window = nullptr;
    do {
        draft->place = place;
        draft->line = line_at(window, place, line);
        if (place + draft->line.length > window->room || LOAD(window->torn, RELAXED)) {
            STORE(draft->window, nullptr, RELEASE);
            return false;
        }
    } while (!__atomic_compare_exchange_n(&window->claimed, &place, place + draft->line.length, true,
                                          __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
    STORE(draft->claimed, true, RELEASE);
    draft->last_window = window;
    return true;
}

/* Says whether the line reached the file. */
static bool release(struct draft *draft)
{
    SIGNAL_FENCE();
    bool torn = LOAD(draft->window->torn, RELAXED);
    STORE(draft->claimed, false, RELAXED);
    SIGNAL_FENCE();
    STORE(draft->window, nullptr, RELEASE);
    return !torn;
}

/* Under the guard. Copying the same bytes again does no harm, should the call go on after all. */
static void finish_for(struct draft *draft)
{
    struct window *window = LOAD(draft->window, ACQUIRE);
    if (window && LOAD(draft->claimed, ACQUIRE))
        logfile_poke(window, draft->place, draft->line);
    STORE(draft->claimed, false, RELAXED);
}

/* Returns how long to wait before trying again, or 0 when done. */
static uint64_t append_guarded(struct draft *draft, struct text line, bool counts)
{
    struct thread *thread = thread_known();
    if (!thread || (uintptr_t)draft - (uintptr_t)thread->sink >= sizeof(struct appender))
        return 0; /* the parent's call, which a signal handler's fork has left us in */
    uint64_t since_end = clock_monotonic() - state.ended_at;
    if (state.ended_at && locals.thread != state.ending_thread && since_end < EXIT_GRACE)
        return EXIT_GRACE - since_end;
    while (!state.cause) {
        if (!claim(draft, line)) {
            next_window(line.length);
            continue;
        }
        logfile_poke(draft->window, draft->place, draft->line);
        if (release(draft))
            return 0;
    }
    if (counts)
        count_lost();
    return 0;
}

static NOINLINE void append_slowly(struct draft *draft, struct text line, bool counts)
{
    struct guard guard;
    for (uint64_t wait = 1; wait && guard_enter(&guard);) {
        wait = append_guarded(draft, line, counts);
        guard_leave(&guard);
        if (wait)
            clock_sleep(wait);
    }
}

static bool append_quickly(struct appender *appender, struct draft *draft, struct text line, uint64_t now)
{
    if (unlikely(now - appender->checked_at > CHECK_INTERVAL)) {
        appender->may_fault = bus_is_caught();
        appender->checked_at = now;
    }
    if (unlikely(!appender->may_fault || !claim(draft, line)))
        return false;
    memcpy(draft->window->start + draft->place, draft->line.data, draft->line.length);
    return release(draft);
}

/* Under the guard. */
static bool resize(struct draft *draft, size_t capacity)
{
    size_t used = capacity ? (size_t)(draft->out.at - draft->buffer) : 0;
    char *buffer = capacity ? memory_get(capacity) : nullptr;
    if (capacity && !buffer)
        return false;
    if (used)
        memcpy(buffer, draft->buffer, used);
    if (draft->buffer)
        memory_put(draft->buffer, draft->capacity);
    draft->buffer = draft->out.at = draft->out.end = buffer;
    draft->capacity = capacity;
    if (buffer) {
        draft->out.at += used;
        draft->out.end += capacity;
    }
    return true;
}

static NOINLINE bool resize_anywhere(struct draft *draft, size_t capacity)
{
    struct guard guard;
    bool entered = guard_enter(&guard), done = resize(draft, capacity);
    if (entered)
        guard_leave(&guard);
    return done;
}

static bool make_room(struct out *out, size_t size)
{
    struct draft *draft = CONTAINER_OF(out, struct draft, out);
    draft->failed |= !resize_anywhere(draft, MAX(2 * draft->capacity + size, SMALLEST_DRAFT));
    return !draft->failed;
}

static NOINLINE struct draft *another_draft(struct appender *appender)
{
    struct guard guard;
    struct draft *found = nullptr;
    for (struct draft *draft = appender->drafts; draft < appender->drafts + COUNT_OF(appender->drafts);
         draft++) {
        if (!draft->busy) {
            found = found ? found : draft;
        } else if (draft->claimed && guard_enter(&guard)) {
            finish_for(draft);
            guard_leave(&guard);
        }
    }
    /* If all are busy, the one that has been so longest was left by a longjmp. */
    return found ? found : &appender->drafts[appender->reclaimed++ % COUNT_OF(appender->drafts)];
}

struct draft *draft_start(struct appender *appender)
{
    struct draft *draft = likely(!appender->drafts[0].busy) ? appender->drafts : another_draft(appender);
    race_checks_off(); /* the buffer may have been another thread's */
    draft->busy = true;
    SIGNAL_FENCE();
    draft->failed = false;
    draft->out.at = draft->buffer;
    draft->out.make_room = make_room;
    return draft;
}

void draft_finish(struct appender *appender, struct draft *draft, uint64_t now, const struct event *event)
{
    struct text line = {draft->buffer, (size_t)(draft->out.at - draft->buffer)};
    if (unlikely(draft->failed && event && event_counts(event)))
        append_count_lost();
    else if (line.length && !append_quickly(appender, draft, line, now))
        append_slowly(draft, line, event && event_counts(event));
    if (unlikely(draft->capacity > LARGEST_KEPT_DRAFT))
        resize_anywhere(draft, 0);
    SIGNAL_FENCE();
    draft->busy = false;
    race_checks_on();
}

void append_thread_end(struct appender *appender)
{
    for (size_t i = 0; i < COUNT_OF(appender->drafts); i++) {
        finish_for(&appender->drafts[i]);
        resize(&appender->drafts[i], 0);
    }
}

void append_recover(struct appender *victim)
{
    list_mend(&state.windows);
    logfile_recover();
    for (size_t i = 0; victim && i < COUNT_OF(victim->drafts); i++)
        finish_for(&victim->drafts[i]);
}

void append_settle(bool last)
{
    if (!state.open)
        return;
    close_current();
    if (last) {
        for (int waited = 0; waited < COPY_PATIENCE_MS && in_use(nullptr, locals.thread); waited++)
            clock_sleep(MILLISECOND);
        LIST_EACH (link, threads_all())
            for (size_t i = 0; i < COUNT_OF(appender_of(link)->drafts); i++)
                finish_for(&appender_of(link)->drafts[i]);
    }
    STORE(current, &no_window, RELEASE);
    unmap_unused_windows(); /* or Windows would not shorten the file */
    state.trimmed = logfile_trim(loss_line());
    if (!state.trimmed && errno == STOP_FILE_GONE)
        warn_once("%s was removed, or out of reach when the program ended", logfile_path());
    if (last && state.trimmed) {
        state.ended_at = clock_monotonic();
        state.ending_thread = thread_known();
    }
}
