#include "export/json_flows.h"

#include "base/hash.h"
#include "base/memory.h"

/* A relation that waits for this task to begin. */
struct waiting {
    struct waiting *next;
    struct id other;
};

struct known_id {
    struct id key;
    const struct text *domain; /* NULL until the task begins */
    struct flow_end begin;
    bool started; /* its flow has a start and no end yet */
    struct waiting *waiting;
};

void json_flows_start(struct json_flows *flows, size_t limit, uint64_t *used)
{
    *flows =
        (struct json_flows){limit, used, .recent = MAP_OF(struct known_id), .older = MAP_OF(struct known_id)};
}

static void drop_waiting(struct known_id *known)
{
    for (struct waiting *old; (old = known->waiting);) {
        known->waiting = old->next;
        memory_put(old, sizeof *old);
    }
}

static void age(struct json_flows *flows)
{
    MAP_EACH (struct known_id, known, &flows->older)
        drop_waiting(known);
    map_clear(&flows->older);
    flows->older = flows->recent;
    flows->recent = MAP_OF(struct known_id);
}

void json_flows_clear(struct json_flows *flows)
{
    age(flows);
    age(flows);
}

/* An id that is in use stays recent. Pointers from earlier calls become invalid. */
static struct known_id *remember(struct json_flows *flows, struct id id)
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

static uint64_t intel_number(struct id id)
{
    return id.d1 + (id.d2 << 19 | id.d2 >> 45);
}

static void draw(struct json_flows *flows, struct out *out, struct known_id *from, struct flow_end to)
{
    /* Above any address, and still exact in a double. */
    uint64_t number = from->started ? intel_number(from->key) : (1ULL << 52) + ++flows->serials;
    if (!from->started)
        json_flow(out, true, number, from->domain, from->begin);
    json_flow(out, false, number, from->domain, to);
    from->started = false;
}

/* Arrows run forward in time, whichever way the relation was put. */
static void relate(struct json_flows *flows, struct out *out, struct id other, struct flow_end here,
                   const struct text *domain)
{
    struct known_id *known = remember(flows, other);
    if (!known || !known->domain)
        return;
    if (known->begin.time <= here.time)
        draw(flows, out, known, here);
    else
        draw(flows, out, &(struct known_id){.domain = domain, .begin = here}, known->begin);
}

static bool first_use(uint64_t *used, uint64_t number)
{
    uint64_t bit = hash_bytes(&number, sizeof number, 0) % FLOW_BITS, before = used[bit / 64];
    used[bit / 64] |= 1ULL << bit % 64;
    return used[bit / 64] != before;
}

void json_flows_begin(struct json_flows *flows, struct out *out, const struct span *span)
{
    if (!span->has_ids || (span->kind != KIND_TASK && span->kind != KIND_MARKER))
        return;
    struct flow_end here = {span->begin, span->pid, span->tid};
    if (!id_is_null(span->parent))
        relate(flows, out, span->parent, here, span->domain);
    struct known_id *known = id_is_null(span->id) ? NULL : remember(flows, span->id);
    if (!known)
        return;
    struct known_id before = *known;
    *known = (struct known_id){span->id, span->domain, here};
    known->started = flows->used && span->kind == KIND_TASK && span->id.d1 &&
                     first_use(flows->used, intel_number(span->id));
    if (known->started)
        json_flow(out, true, intel_number(span->id), span->domain, here);
    for (const struct waiting *waiting = before.waiting; waiting; waiting = waiting->next)
        relate(flows, out, waiting->other, here, span->domain);
    drop_waiting(&before);
}

/* Copies what is known of the id, and if its task is still to begin, has it come back to `other` then. */
static struct known_id expect(struct json_flows *flows, struct id id, struct id other)
{
    struct known_id *known = remember(flows, id);
    struct waiting *waiting =
        known && !known->domain && !id_is_null(other) ? memory_get(sizeof *waiting) : NULL;
    if (waiting) {
        *waiting = (struct waiting){known->waiting, other};
        known->waiting = waiting;
    }
    return known ? *known : (struct known_id){0};
}

static void add_relation(struct json_flows *flows, struct out *out, const struct entry *entry)
{
    const struct event *event = entry->event;
    const struct span *task = entry->within;
    struct id head = id_is_null(event->id) && task && task->has_ids ? task->id : event->id;
    if (id_is_null(event->other))
        return;
    expect(flows, event->other, head);
    struct known_id known = {0};
    if (!id_is_null(head))
        known = expect(flows, head, event->other);
    else if (task)
        known = (struct known_id){.domain = task->domain, .begin = {entry->time, task->pid, task->tid}};
    if (known.domain)
        relate(flows, out, event->other, known.begin, known.domain);
}

void json_flows_entry(struct json_flows *flows, struct out *out, const struct entry *entry)
{
    enum action action = event_info(entry->event)->action;
    if (action == DO_RELATION)
        add_relation(flows, out, entry);
    struct known_id *known = action == DO_FORGET ? remember(flows, entry->event->id) : NULL;
    if (known) {
        drop_waiting(known);
        map_remove(&flows->recent, known);
    }
}
