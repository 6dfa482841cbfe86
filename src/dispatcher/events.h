/* Events: one for each visit to a site, and one that stands for the site itself.
 *
 * A visit's ID is its event's place, below a count of how often that place has been used. So finding takes
 * one comparison, and no ID comes twice. The member `unused` is the place of the event's C++ interfaces, or
 * 0. */
#pragma once

#include "dispatcher/sites.h"

/* A new visit. NULL for a payload that says nothing, and without memory. */
struct xpti_event *event_make(const struct xpti_payload *payload, uint16_t type, uint16_t activity);
/* By the ID of a visit or a site. */
struct xpti_event *event_find(uint64_t id);
/* Fails for all but a live visit. */
bool event_release(struct xpti_event *event);

enum { EVENT_UNITS = sizeof(struct xpti_event) / UNIT };
static_assert(sizeof(struct xpti_event) == 128, "blocks hold whole events, each at a multiple of its size");

static ALWAYS_INLINE struct xpti_event *visit_find(uint64_t id)
{
    uint32_t place = (uint32_t)id / EVENT_UNITS * EVENT_UNITS;
    if (unlikely(!arena_has(ARENA_EVENTS, place)))
        return nullptr;
    struct xpti_event *event = arena_at(ARENA_EVENTS, place);
    return LOAD(event->unique_id, ACQUIRE) == id ? event : nullptr; /* acquires what event_make() wrote */
}

/* A program may also pass events that it built itself. */
static ALWAYS_INLINE bool event_is_visit(const struct xpti_event *event)
{
    uint64_t id = LOAD(event->unique_id, RELAXED);
    return id < SITE_ID_LEAST && visit_find(id) == event;
}
