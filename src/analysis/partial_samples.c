/* Code travels as addresses in files, and gets its names once, from the worker that has merged all. */
#include "analysis/partial.h"

static void put_origin(struct wire *wire, const struct origin *origin)
{
    if (!wire_put_pointer(wire, origin) || !origin)
        return;
    WIRE_PUT(wire, *origin);
    wire_put_text(wire, origin->key.path);
    wire_put_bytes(wire, origin->build_id);
    wire_put_bytes(wire, origin->image);
}

static void take_bytes(struct wire *wire, struct text *bytes)
{
    struct text sent = wire_get_bytes(wire);
    if (sent.length)
        *bytes = *pool_intern(wire->pool, sent);
}

static struct origin *get_origin(struct wire *wire, struct recording *recording)
{
    uint32_t id;
    struct origin *origin = (struct origin *)wire_get_pointer(wire, &id);
    if (!id)
        return origin;
    struct origin sent = WIRE_GET(wire, struct origin);
    sent.key.path = wire_get_text(wire);
    origin = symbols_origin(symbols_of(recording), sent.key);
    take_bytes(wire, &origin->build_id);
    take_bytes(wire, &origin->image);
    origin->wall_ns = origin->wall_ns ? origin->wall_ns : sent.wall_ns;
    origin->parent_pid = sent.parent_pid ? sent.parent_pid : origin->parent_pid;
    wire_define(wire, id, origin);
    return origin;
}

static void put_site(struct wire *wire, const struct site *site)
{
    if (!wire_put_pointer(wire, site))
        return;
    put_origin(wire, site->origin);
    if (site->origin) {
        WIRE_PUT(wire, site->address);
        return;
    }
    WIRE_PUT(wire, *site);
    wire_put_text(wire, site->module);
    for (const struct frame *frame = site->frames; frame < site->frames + site->frame_count; frame++) {
        wire_put_text(wire, frame->function);
        wire_put_text(wire, frame->file);
        WIRE_PUT(wire, frame->line);
    }
}

static const struct site *get_site(struct wire *wire, struct recording *recording)
{
    uint32_t id;
    const struct site *known = wire_get_pointer(wire, &id);
    if (!id)
        return known;
    struct symbols *symbols = symbols_of(recording);
    struct origin *origin = get_origin(wire, recording);
    if (origin)
        return wire_define(wire, id, symbols_site(symbols, origin, WIRE_GET(wire, uint64_t), nullptr, 0));
    struct site sent = WIRE_GET(wire, struct site);
    const struct text *module = wire_get_text(wire);
    struct frame *frames = pool_get(wire->pool, sent.frame_count * sizeof *frames);
    for (struct frame *frame = frames; frame < frames + sent.frame_count; frame++) {
        frame->function = wire_get_text(wire);
        frame->file = wire_get_text(wire);
        frame->line = WIRE_GET(wire, uint32_t);
    }
    struct site *site = symbols_new_site(symbols, module, frames, sent.frame_count);
    site->size = sent.size;
    return wire_define(wire, id, site);
}

/* Files without a sample go too, since the first process to map one says which build was meant. */
static void put_calls(struct wire *wire, const struct recording *recording)
{
    const struct sampling *sampling = recording->sampling;
    if (recording->symbols)
        MAP_EACH (struct known_origin, known, &recording->symbols->origins)
            if (known->origin->wall_ns)
                put_origin(wire, known->origin);
    put_origin(wire, nullptr);
    size_t count = sampling->calls.count - (NODE_UNSAMPLED + 1);
    WIRE_PUT(wire, count);
    for (size_t call = NODE_UNSAMPLED + 1; call < sampling->calls.count; call++) {
        WIRE_PUT(wire, sampling->paths.nodes.items[call].parent);
        put_site(wire, sampling->calls.items[call].site);
    }
}

static void merge_calls(struct merger *merger)
{
    struct recording *recording = merger->summary->recording;
    while (get_origin(merger->wire, recording))
        continue;
    for (uint32_t call = 0; call <= NODE_UNSAMPLED; call++)
        *ARRAY_ADD(merger->calls) = call;
    WIRE_EACH (merger->wire) {
        uint32_t parent = merger->calls.items[WIRE_GET(merger->wire, uint32_t)];
        *ARRAY_ADD(merger->calls) =
            sampling_call(recording->sampling, parent, get_site(merger->wire, recording));
    }
}

static uint32_t merge_metric(struct wire *wire, struct recording *recording)
{
    struct metric sent = WIRE_GET(wire, struct metric);
    const struct text *name = wire_get_text(wire), *unit = wire_get_text(wire);
    struct metric *metric =
        sent.index ? sampling_named_metric(recording, name) : recording->sampling->metrics.items[0];
    metric->unit = unit->length ? unit : metric->unit;
    metric->real |= sent.real;
    metric->grain = MAX(metric->grain, sent.grain);
    metric->count += sent.count;
    metric->partial += sent.partial;
    metric->timed += sent.timed;
    sum_merge(&metric->total_sum, sent.total_sum);
    sum_merge(&metric->unsampled_sum, sent.unsampled_sum);
    return metric->index;
}

void partial_put_samples(struct wire *wire, const struct summary *summary)
{
    const struct sampling *sampling = summary->recording->sampling;
    put_calls(wire, summary->recording);
    WIRE_PUT(wire, *sampling);
    wire_put_text(wire, sampling->source);
    ARRAY_EACH (metric, sampling->metrics) {
        WIRE_PUT(wire, **metric);
        wire_put_text(wire, (*metric)->name);
        wire_put_text(wire, (*metric)->unit);
    }
    ARRAY_EACH (row, sampling->heap_rows)
        WIRE_PUT(wire, *row);
    WIRE_PUT(wire, summary->profile.tallies.count);
    MAP_EACH (struct sample_tally, tally, &summary->profile.tallies)
        WIRE_PUT(wire, *tally);
}

void partial_merge_samples(struct merger *merger)
{
    struct wire *wire = merger->wire;
    struct recording *recording = merger->summary->recording;
    struct sampling *sampling = recording->sampling;
    merge_calls(merger);
    const uint32_t *calls = merger->calls.items, *paths = merger->paths.items;
    struct sampling sent = WIRE_GET(wire, struct sampling);
    const struct text *source = wire_get_text(wire);
    sampling->source = sent.rate > sampling->rate ? source : sampling->source;
    sampling->rate = MAX(sampling->rate, sent.rate);
    sampling->bystanders += sent.bystanders;
    uint32_t *metrics = memory_resize(nullptr, sent.metrics.count, sizeof *metrics);
    for (size_t i = 0; i < sent.metrics.count; i++)
        metrics[i] = merge_metric(wire, recording);
    for (size_t i = 0; i < sent.heap_rows.count; i++) {
        struct heap_row *row = ARRAY_ADD(sampling->heap_rows);
        *row = WIRE_GET(wire, struct heap_row);
        row->object = calls[row->object];
        row->call = calls[row->call];
        row->path = paths[row->path];
    }
    WIRE_EACH (wire) {
        struct sample_tally tally = WIRE_GET(wire, struct sample_tally),
                            key = {{calls[tally.key.creator], calls[tally.key.call], paths[tally.key.path],
                                    metrics[tally.key.metric]}};
        sum_merge(&((struct sample_tally *)map_get(&merger->summary->profile.tallies, &key))->weight,
                  tally.weight);
    }
    free(metrics);
}
