/* Our clock as the program sees it, and the program's own clocks. */
#include <inttypes.h>

#include "recorder/arena.h"
#include "sources/itt/itt.h"

struct clock {
    struct itt_clock shared;
    /* A reset fills the pairing that is not in use, so a reader sees one or the other whole. */
    struct pairing {
        uint64_t frequency, base, ns;
    } pairings[2];
    unsigned resets;
};

static struct itt_clock *clocks;

uint64_t itt_get_timestamp(void)
{
    locals.unproven = false;
    return sink_clock();
}

/* The callback is the program's code, so it runs outside the guard. */
static void pair_with(struct clock *clock)
{
    struct itt_clock_info info = {};
    struct guard guard;
    uint64_t before = clock_monotonic();
    clock->shared.callback(&info, clock->shared.data);
    uint64_t ns = before + (clock_monotonic() - before) / 2;
    if (!info.frequency)
        emit_tally(TALLY_ODD);
    if (!guard_enter(&guard))
        return;
    struct pairing *next = &clock->pairings[(clock->resets + 1) % 2];
    STORE(next->frequency, info.frequency, RELAXED);
    STORE(next->base, info.base, RELAXED);
    STORE(next->ns, ns, RELAXED);
    clock->shared.info = info;
    STORE(clock->resets, clock->resets + 1, RELEASE);
    guard_leave(&guard);
}

struct itt_clock *itt_clock_domain_create(itt_clock_callback *callback, void *data)
{
    struct guard guard;
    struct clock *clock = nullptr;
    locals.unproven = false;
    if (callback && guard_enter(&guard)) {
        if ((clock = memory_forever(sizeof *clock))) {
            clock->shared = (struct itt_clock){.callback = callback, .data = data, .next = clocks};
            STORE(clocks, &clock->shared, RELEASE);
        }
        guard_leave(&guard);
    }
    if (!clock) {
        ODD_CALL(INCORRECT_CALL);
        return nullptr;
    }
    pair_with(clock);
    LOG_FUNC_CALL_INFO("frequency=%" PRIu64 " base=%" PRIu64, clock->shared.info.frequency,
                       clock->shared.info.base);
    return &clock->shared;
}

void itt_clock_domain_reset(void)
{
    locals.unproven = false;
    for (struct itt_clock *clock = LOAD(clocks, ACQUIRE); clock; clock = clock->next)
        pair_with((struct clock *)clock);
    LOG_FUNC_CALL("INFO", "", "function call");
}

void emit_at(struct event *event, const struct itt_clock *shared, uint64_t timestamp)
{
    const struct clock *clock = (const struct clock *)shared;
    if (timestamp == UINT64_MAX) {
        /* That means now. */
    } else if (!clock) {
        event->at = timestamp;
    } else {
        const struct pairing *pairing = &clock->pairings[LOAD(clock->resets, ACQUIRE) % 2];
        uint64_t frequency = LOAD(pairing->frequency, RELAXED);
        __int128 elapsed = (int64_t)(timestamp - LOAD(pairing->base, RELAXED));
        if (frequency)
            event->at_ns = LOAD(pairing->ns, RELAXED) + (uint64_t)(elapsed * SECOND / frequency);
    }
    emit(event);
}
