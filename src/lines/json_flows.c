#include "lines/json_flows.h"

#include "base/hash.h"

static struct anchor anchor_at(int64_t time, const struct span *span)
{
    return (struct anchor){time, span->domain, (uint64_t)span->pid << 32 | span->tid};
}

static struct flow_end end_of(const struct anchor *anchor)
{
    return (struct flow_end){anchor->time, (uint32_t)(anchor->place >> 32), (uint32_t)anchor->place};
}

static void draw(void *context, struct anchor *from, const struct anchor *to)
{
    struct json_flows *flows = context;
    /* Above any address, and still exact in a double. */
    uint64_t number = from->started ? from->number : (1ULL << 52) + ++flows->serials;
    if (!from->started)
        json_flow(flows->out, true, number, from->domain, end_of(from));
    json_flow(flows->out, false, number, from->domain, end_of(to));
    from->started = false;
}

void json_flows_start(struct json_flows *flows, size_t limit, uint64_t *used)
{
    *flows = (struct json_flows){{limit, draw, flows}, used};
    flows_start(&flows->found);
}

void json_flows_clear(struct json_flows *flows)
{
    flows_clear(&flows->found);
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
    struct anchor here = anchor_at(span->begin, span);
    flows->out = out;
    flows_parent(&flows->found, span->parent, here);
    here.number = span->id.d1 + (span->id.d2 << 19 | span->id.d2 >> 45);
    here.started =
        flows->used && span->kind == KIND_TASK && span->id.d1 && first_use(flows->used, here.number);
    if (here.started)
        json_flow(out, true, here.number, span->domain, end_of(&here));
    flows_define(&flows->found, span->id, here);
}

void json_flows_entry(struct json_flows *flows, struct out *out, const struct entry *entry)
{
    flows->out = out;
    flows_entry(&flows->found, entry,
                entry->within ? anchor_at(entry->time, entry->within) : (struct anchor){});
}
