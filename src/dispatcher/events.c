#include "dispatcher/events.h"

#include "dispatcher/blobs.h"
#include "dispatcher/exports.h"
#include "dispatcher/metadata.h"
#include "site/index.h"

constexpr uint64_t ONE_USE = (uint64_t)1 << 32;
constexpr uint64_t RELEASED = (uint64_t)1
                              << 63; /* set in the ID of a free event, whose next two words are its spare */

/* The events that stand for sites, each made when first asked for. */
static struct site_index site_events = {.get_pages = heap_pages_get, .drop_pages = heap_pages_drop};

static ALWAYS_INLINE void event_fill(struct xpti_event *event, struct site *site, uint64_t instance,
                                     uint16_t type, uint16_t activity)
{
    event->data_id = event->instance_id = instance;
    event->event_type = type;
    event->activity_type = activity;
    event->source_id = event->target_id = 0;
    event->payload = &site->payload;
    metadata_start(&event->metadata);
    event->global_user_data = nullptr;
    event->flags = XPTI_EVENT_HAS_ID | XPTI_EVENT_HAS_TYPE | XPTI_EVENT_HAS_ACTIVITY | XPTI_EVENT_HAS_PAYLOAD;
}

struct xpti_event *event_make(const struct xpti_payload *payload, uint16_t type, uint16_t activity)
{
    struct site *site = site_of(payload);
    if (!site)
        return nullptr;
    uint64_t instance = site_count_visit(site), last_id;
    struct xpti_event *event;
    struct spare *spare = pool_get(POOL_EVENTS);
    if (spare) {
        event = CONTAINER_OF(spare, struct xpti_event, data_id);
        last_id = event->unique_id & ~RELEASED;
    } else {
        if (!(last_id = arena_get(ARENA_EVENTS, sizeof *event)))
            return nullptr;
        event = arena_at(ARENA_EVENTS, (uint32_t)last_id);
    }
    blobs_begin_visit(site->id);
    event_fill(event, site, instance, type, activity);
    STORE(event->unique_id, last_id + ONE_USE, RELEASE);
    return event;
}

bool event_release(struct xpti_event *event)
{
    if (!event || !event_is_visit(event))
        return false;
    uint64_t id = event->unique_id;
    STORE(event->unique_id, id | RELEASED, RELAXED);
    if (event->metadata.first)
        metadata_free(&event->metadata);
    if (likely(id + ONE_USE < SITE_ID_LEAST)) /* else the place has run out of IDs, and is left unused */
        pool_put(POOL_EVENTS, (struct spare *)&event->data_id);
    return true;
}

static struct xpti_event *add_site_event(struct site *site)
{
    uint32_t place = arena_get(ARENA_EVENTS, sizeof(struct xpti_event));
    if (!place)
        return nullptr;
    struct xpti_event *event = arena_at(ARENA_EVENTS, place);
    event_fill(event, site, 1, XPTI_EVENT_ALGORITHM, XPTI_ACTIVE);
    STORE(event->unique_id, site->id, RELAXED);
    return index_add(&site_events, site->id, event) ? event : nullptr;
}

static NOINLINE struct xpti_event *find_or_add_site_event(uint64_t id)
{
    struct site *site = site_find(id);
    if (!site)
        return nullptr;
    lock(LOCK_SITE_EVENTS);
    struct xpti_event *event = index_find(&site_events, id);
    event = event ? event : add_site_event(site);
    unlock(LOCK_SITE_EVENTS);
    return event;
}

struct xpti_event *event_find(uint64_t id)
{
    if (id < SITE_ID_LEAST)
        return visit_find(id);
    struct xpti_event *event = index_find(&site_events, id);
    return likely(event) ? event : find_or_add_site_event(id);
}

/* The first argument is a name, but the payload's counts. */
struct xpti_event *xptiMakeEvent(const char *, struct xpti_payload *payload, uint16_t type, int activity,
                                 uint64_t *instance)
{
    struct xpti_event *event = instance ? event_make(payload, type, (uint16_t)activity) : nullptr;
    if (event)
        *instance = event->instance_id;
    return event;
}

void xptiReleaseEvent(struct xpti_event *event)
{
    event_release(event);
}

FLATTEN const struct xpti_event *xptiFindEvent(uint64_t id)
{
    return event_find(id);
}

/* Intel's makes an event too, which SYCL never releases. Ours counts the visit and keeps nothing. */
uint64_t xptiRegisterPayload(struct xpti_payload *payload)
{
    struct site *site = site_of(payload);
    if (!site)
        return 0;
    site_count_visit(site);
    if (payload != &site->payload) {
        payload->internal = site->id;
        payload->flags |= XPTI_IS_REGISTERED;
    }
    return site->id;
}

const struct xpti_payload *xptiQueryPayload(struct xpti_event *event)
{
    return event ? event->payload : nullptr;
}

const struct xpti_payload *xptiQueryPayloadByUID(uint64_t id)
{
    if (id < SITE_ID_LEAST)
        return xptiQueryPayload(visit_find(id));
    const struct site *site = site_find(id);
    return site ? &site->payload : nullptr;
}
