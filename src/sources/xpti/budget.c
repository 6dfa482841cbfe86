/* While it is traced, SYCL makes events for each submission and releases none. It also keeps pointers to some
 * for as long as it likes, so nobody else may release those. Hence the tracing has a budget of memory.
 *
 * Our dispatcher says what it holds. For Intel's it is estimated, on the high side, from what passes by.
 *
 * Intel's also searches its strings without a lock, and so may crash if one thread makes that table grow
 * under another. Hence the tracing of several threads has a budget of strings too. */
#include <stdlib.h>

#include "base/hash.h"
#include "base/parse.h"
#include "recorder/sink.h"
#include "sources/tracepoint/tracepoints.h"
#include "sources/xpti/xpti.h"

constexpr size_t DEFAULT_BUDGET = 512 * MIB;

/* What Intel's dispatcher keeps for each of these. */
enum { EVENT_BYTES = 400, SITE_BYTES = 700, ITEM_BYTES = 48, OBJECT_BYTES = 768 };

/* Intel's table is made for 65,536, and numbers them from 1. The rest is for those that are under way. */
enum { STRING_BUDGET = 60000 };

/* The notifications that a thread gets to leave its spans, once a budget is reached. */
enum { GRACE = 200 };

static uint64_t budget;
static uint64_t estimate;
static int32_t objects; /* their ids count up */
static bool strings_are_spent, is_spent;

void budget_start(void)
{
    static bool said;
    const char *wish = getenv("ITTPROF_XPTI_BUDGET");
    uint64_t bytes = 0;
    if (budget)
        return;
    if (wish && *wish && !parse_size(wish, &bytes))
        xpti_problem(&said, "XPTI has its default budget: ITTPROF_XPTI_BUDGET takes a size, such as 2GB");
    budget = bytes ? bytes : DEFAULT_BUDGET;
}

/* An event that is met again, or that took the place of one that was released, costs nothing more. */
static void count_event(struct listener *listener, const struct xpti_event *event)
{
    const void **seen = &listener->seen[hash_words(&event, 1) % COUNT_OF(listener->seen)];
    if (*seen == event)
        return;
    *seen = event;
    size_t bytes =
        EVENT_BYTES + ITEM_BYTES * event->metadata.count + (event->instance_id <= 1 ? SITE_BYTES : 0);
    __atomic_fetch_add(&estimate, bytes, __ATOMIC_RELAXED);
}

/* Up to version 0.12, Unified Runtime makes an event for a call, and remembers only the thread's latest.
 * Another subscriber might keep pointers to them. */
bool budget_may_release_calls(unsigned major, unsigned minor)
{
    return major == 0 && minor <= 12 && dispatcher.release_event && dispatcher.create_tracepoint &&
           !xpti_lists_subscriber(true);
}

/* Once a call begins with another event, nothing refers to the one before. */
static void release_call_event(struct listener *listener, const struct notification *notification)
{
    uint32_t generation = LOAD(dispatcher.generation, RELAXED);
    if (notification->type == XPTI_FUNCTION_WITH_ARGS_BEGIN && listener->call_event != notification->event) {
        if (listener->call_event && listener->call_generation == generation)
            dispatcher.release_event((struct xpti_event *)listener->call_event);
        listener->call_event = nullptr;
    } else if (notification->type == XPTI_FUNCTION_WITH_ARGS_END) {
        listener->call_event = notification->event;
        listener->call_generation = generation;
    }
}

/* A site's first visit is what may have brought new strings. */
static void count_strings(const struct xpti_event *event)
{
    if (event->instance_id <= 1 && listeners_count() > 1 && dispatcher.lookup_string(STRING_BUDGET))
        STORE(strings_are_spent, true, RELAXED);
}

void budget_take(struct listener *listener, const struct notification *notification)
{
    if (!dispatcher.memory)
        count_strings(notification->event);
    if (notification->stream->releases_calls)
        release_call_event(listener, notification);
    else if (notification->stream->of_runtime && !dispatcher.memory)
        count_event(listener, notification->event);
}

void budget_count_object(int32_t id)
{
    for (int32_t seen = LOAD(objects, RELAXED); id > seen;)
        if (__atomic_compare_exchange_n(&objects, &seen, id, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return;
}

bool budget_is_spent(void)
{
    return LOAD(is_spent, RELAXED);
}

/* Spans that other threads have open will get no end. Readers end them at the time that is recorded here. */
static COLD void stop(void)
{
    struct guard guard;
    uint64_t now = sink_clock();
    if (__atomic_exchange_n(&is_spent, true, __ATOMIC_RELAXED) || !guard_enter(&guard))
        return;
    define_by_record(&(struct event){REC_XPTI_STOP, .at = now});
    guard_leave(&guard);
    xpti_disconnect();
    kernels_finish();
    if (LOAD(strings_are_spent, RELAXED))
        xpti_problem(
            nullptr,
            "XPTI tracing stopped early, at %d strings, because Intel's dispatcher is not safe with more on "
            "several threads. Use --xpti builtin",
            STRING_BUDGET);
    else
        xpti_problem(
            nullptr,
            "XPTI tracing stopped early, at its budget of %.4g MiB, because the runtime keeps memory for "
            "each traced submission. Raise --xpti-budget%s",
            (double)budget / (double)MIB,
            dispatcher.memory ? "" : ", or use --xpti builtin, which needs less");
}

void budget_enforce(struct listener *listener)
{
    uint64_t held = dispatcher.memory
                        ? dispatcher.memory()
                        : LOAD(estimate, RELAXED) + (uint64_t)LOAD(objects, RELAXED) * OBJECT_BYTES;
    bool is_reached = held >= budget || LOAD(strings_are_spent, RELAXED);
    if (unlikely(is_reached) && (!listener->depth || ++listener->overdraft > GRACE))
        stop();
}
