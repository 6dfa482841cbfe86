#include "pairing/flows.h"

#include "base/memory.h"

/* A relation or a child that waits for a span to begin. */
struct waiting {
    struct waiting *next;
    struct id other;
    struct anchor child;
};

struct known_id {
    struct id key;
    struct anchor begin;
    struct waiting *waiting;
};

void flows_start(struct flows *flows)
{
    flows->recent = flows->older = MAP_OF(struct known_id);
}

static void drop_waiting(struct known_id *known)
{
    for (struct waiting *old; (old = known->waiting);) {
        known->waiting = old->next;
        memory_put(old, sizeof *old);
    }
}

static void age(struct flows *flows)
{
    MAP_EACH (struct known_id, known, &flows->older)
        drop_waiting(known);
    map_clear(&flows->older);
    flows->older = flows->recent;
    flows->recent = MAP_OF(struct known_id);
}

void flows_clear(struct flows *flows)
{
    age(flows);
    age(flows);
    flows->waits = 0;
}

/* An id that is in use stays recent. Pointers from earlier calls become invalid. */
static struct known_id *remember(struct flows *flows, struct id id)
{
    if (flows->recent.count >= flows->limit)
        age(flows);
    struct known_id *known = map_get(&flows->recent, &id), *old = map_find(&flows->older, &id);
    if (known && old) {
        *known = *old;
        map_remove(&flows->older, old);
    }
    return known;
}

/* An id may be in use for ever and never begin, so those who have waited longest give up now and then. */
static void wait_for(struct flows *flows, struct known_id *known, struct waiting model)
{
    if (++flows->waits > 2 * flows->limit) {
        MAP_EACH (struct known_id, each, &flows->recent)
            if (each->waiting && each->waiting->next)
                drop_waiting(each);
        flows->waits = 0;
    }
    struct waiting *waiting = memory_get(sizeof *waiting);
    if (!waiting)
        return;
    *waiting = model;
    waiting->next = known->waiting;
    known->waiting = waiting;
}

static void join(struct flows *flows, struct known_id *known, struct anchor here)
{
    if (known->begin.time <= here.time)
        flows->draw(flows->context, &known->begin, &here);
    else
        flows->draw(flows->context, &here, &known->begin);
}

static void relate(struct flows *flows, struct id other, struct anchor here)
{
    here.started = false; /* it is a copy */
    struct known_id *known = remember(flows, other);
    if (known && known->begin.domain)
        join(flows, known, here);
}

void flows_parent(struct flows *flows, struct id parent, struct anchor here)
{
    struct known_id *known = id_is_null(parent) ? nullptr : remember(flows, parent);
    if (known && known->begin.domain)
        join(flows, known, here);
    else if (known && flows->late)
        wait_for(flows, known, (struct waiting){.child = here});
}

void flows_define(struct flows *flows, struct id id, struct anchor here)
{
    struct known_id *known = id_is_null(id) ? nullptr : remember(flows, id);
    if (!known)
        return;
    struct known_id before = *known;
    *known = (struct known_id){id, here};
    for (const struct waiting *waiting = before.waiting; waiting; waiting = waiting->next)
        if (!waiting->child.domain)
            relate(flows, waiting->other, here);
        else if (here.time <= waiting->child.time)
            flows->draw(flows->context, &here, &waiting->child);
    drop_waiting(&before);
}

struct anchor *flows_find(struct flows *flows, struct id id)
{
    struct known_id *known = map_find(&flows->recent, &id);
    known = known ? known : map_find(&flows->older, &id);
    return known && known->begin.domain ? &known->begin : nullptr;
}

/* The begin of the span with that id. If it is still to come, the span will come back to `other` then. */
static struct anchor expect(struct flows *flows, struct id id, struct id other)
{
    struct known_id *known = remember(flows, id);
    if (known && !known->begin.domain && !id_is_null(other))
        wait_for(flows, known, (struct waiting){.other = other});
    return known ? known->begin : (struct anchor){};
}

static void add_relation(struct flows *flows, const struct entry *entry, struct anchor here)
{
    const struct event *event = entry->event;
    const struct span *task = entry->within;
    struct id head = id_is_null(event->id) && task && task->has_ids ? task->id : event->id;
    if (id_is_null(event->other))
        return;
    expect(flows, event->other, head);
    if (!id_is_null(head))
        here = expect(flows, head, event->other);
    if (here.domain)
        relate(flows, event->other, here);
}

void flows_entry(struct flows *flows, const struct entry *entry, struct anchor here)
{
    enum action action = event_info(entry->event)->action;
    if (action == DO_RELATION)
        add_relation(flows, entry, here);
    struct known_id *known = action == DO_FORGET ? remember(flows, entry->event->id) : nullptr;
    if (known) {
        drop_waiting(known);
        map_remove(&flows->recent, known);
    }
}
