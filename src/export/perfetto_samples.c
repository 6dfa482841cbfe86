/* Call stacks. CPU samples go on the timeline. Perfetto counts those and cannot weigh them, so any other
 * metric becomes a heap profile, which is its one kind of weighted flame graph, at the end. */
#include "export/perfetto.h"

enum { FRAME_FUNCTION = 2, FRAME_MAPPING = 3, MAPPING_BUILD_ID = 2, MAPPING_PATH = 7, CALLSTACK_FRAME = 2 };
enum { SAMPLE_PID = 2, SAMPLE_TID = 3, SAMPLE_CALLSTACK = 4, SAMPLE_MODE = 5, MODE_USER = 2 };
enum { PROFILE_DUMP = 5, PROFILE_INDEX = 7, DUMP_PID = 1, DUMP_SAMPLE = 2, DUMP_TIME = 9, DUMP_HEAP = 11 };
enum { HEAP_CALLSTACK = 1, HEAP_ALLOCATED = 2, HEAP_FREED = 3 };

enum weighing { WEIGHS_NOTHING, WEIGHS_SIZE, WEIGHS_KEPT };

/* Without another --metric, the heap profile is of the real heap. */
static bool weighs_heap(const struct filter *filter)
{
    return !filter->metric || strcmp(filter->metric, "cpu") == 0;
}

static enum weighing weighing_of(const struct filter *filter, const struct metric *metric)
{
    if (!weighs_heap(filter))
        return metric_is(metric, filter->metric) ? WEIGHS_SIZE : WEIGHS_NOTHING;
    return metric_is(metric, "allocated") ? WEIGHS_SIZE
           : metric_is(metric, "leaked")  ? WEIGHS_KEPT
                                          : WEIGHS_NOTHING;
}

void perfetto_take_sample(void *context, const struct lane *lane, const struct sample *sample)
{
    struct perfetto *trace = context;
    const struct lane *process = lane_process(lane);
    struct sample plain = *sample;
    plain.path = 0; /* the tasks are beside it */
    if (sample->metric->index) {
        if (weighing_of(trace->stacks.filter, sample->metric)) {
            stacks_add(&trace->stacks, process->index, &plain);
            trace->dump_time = MAX(trace->dump_time, sample->time);
        }
    } else if (!(sample->flags & (SAMPLE_ADDITION | SAMPLE_OFF_TIMELINE))) {
        spool_add(&trace->samples, 0,
                  (struct spooled){sample->time, stacks_add(&trace->stacks, 0, &plain), lane->index});
        trace->others++;
    }
}

/* A mapping has the id of its path. */
static uint64_t intern_mapping(struct perfetto *trace, const struct text *module)
{
    uint64_t build = perfetto_intern(trace, INTERNED_BUILD_ID, &no_text), known = trace->strings.count,
             path = perfetto_intern(trace, INTERNED_PATH, module);
    if (path > known) {
        struct interned entry = interned_open(trace, INTERNED_MAPPING, path, 0);
        interned_close(trace, entry,
                       proto_number(proto_number(entry.at, MAPPING_BUILD_ID, build), MAPPING_PATH, path));
    }
    return path;
}

/* Frames count the places from 1, and call stacks have the numbers of their nodes. */
static void intern_stacks(struct perfetto *trace)
{
    struct stacks *stacks = &trace->stacks;
    for (size_t i = 0; i < stacks->context.places.count; i++) {
        const struct place *place = &stacks->context.places.items[i];
        uint64_t function = perfetto_intern(trace, INTERNED_FUNCTION, place->function),
                 mapping = intern_mapping(trace, place->module);
        struct interned entry = interned_open(trace, INTERNED_FRAME, i + 1, 0);
        interned_close(
            trace, entry,
            proto_number(proto_number(entry.at, FRAME_FUNCTION, function), FRAME_MAPPING, mapping));
    }
    bool *done = memory_get(stacks->context.tree.paths.nodes.count);
    ARRAY_EACH (stack, stacks->all) {
        if (done[stack->node])
            continue;
        done[stack->node] = true;
        const index_list *frames = stacks_frames(stacks, stack->node);
        struct interned entry =
            interned_open(trace, INTERNED_CALLSTACK, stack->node, frames->count * FIELD_ROOM);
        for (size_t i = frames->count; i--;)
            entry.at = proto_number(entry.at, CALLSTACK_FRAME, frames->items[i] + 1);
        interned_close(trace, entry, entry.at);
    }
    free(done);
}

static void write_timeline(struct perfetto *trace)
{
    struct spool_reader reader = {&trace->samples, 0};
    for (const struct spooled *sample; (sample = spool_next(&reader));) {
        const struct lane *lane = trace->lanes.all.items[sample->value];
        char *packet = packet_open(trace, 0),
             *body = proto_open(packet_time(trace, packet, sample->time), PACKET_SAMPLE);
        char *at = proto_number(proto_number(body, SAMPLE_PID, lane->process->unique_pid), SAMPLE_TID,
                                perfetto_tid(lane));
        at = proto_number(at, SAMPLE_CALLSTACK, trace->stacks.all.items[sample->what].node);
        packet_close_with(trace, packet, body, proto_number(at, SAMPLE_MODE, MODE_USER));
    }
}

static uint64_t whole(long double weight)
{
    return (uint64_t)weight_rounded(MAX(weight, 0));
}

/* Takes the stacks of one node, and returns the next. */
static const struct sampled_stack *put_heap_sample(const struct perfetto *trace, char **at,
                                                   const struct sampled_stack *stack,
                                                   const struct sampled_stack *end)
{
    long double weights[WEIGHS_KEPT + 1] = {};
    uint32_t node = stack->node;
    for (; stack < end && stack->node == node; stack++) {
        weights[weighing_of(trace->stacks.filter, stack->key.metric)] += stack->weight;
        if (metric_is(stack->key.metric, trace->stacks.filter->metric)) /* nothing of it is given back */
            weights[WEIGHS_KEPT] += stack->weight;
    }
    char *body = proto_open(*at, DUMP_SAMPLE), *next = proto_number(body, HEAP_CALLSTACK, node);
    next = proto_number(next, HEAP_ALLOCATED, whole(weights[WEIGHS_SIZE]));
    next = proto_number(next, HEAP_FREED, whole(weights[WEIGHS_SIZE] - weights[WEIGHS_KEPT]));
    *at = proto_close(body, next);
    return stack;
}

static void write_dump(struct perfetto *trace, uint64_t index, const struct sampled_stack *stack,
                       const struct sampled_stack *end)
{
    const struct filter *filter = trace->stacks.filter;
    struct text heap = text_of(weighs_heap(filter) ? "malloc" : filter->metric);
    char *packet = packet_open(trace, proto_text_room(heap) + (size_t)(end - stack) * 5 * FIELD_ROOM),
         *profile = proto_open(packet_time(trace, packet, trace->dump_time), PACKET_HEAP_PROFILE),
         *dump = proto_open(proto_number(profile, PROFILE_INDEX, index), PROFILE_DUMP);
    char *at = proto_number(dump, DUMP_PID, trace->lanes.all.items[stack->key.owner]->process->unique_pid);
    at = proto_text(proto_number(at, DUMP_TIME, trace->clock), DUMP_HEAP, heap);
    while (stack < end)
        stack = put_heap_sample(trace, &at, stack, end);
    packet_close_with(trace, packet, profile, proto_close(dump, at));
}

void perfetto_write_samples(struct perfetto *trace)
{
    struct stacks *stacks = &trace->stacks;
    stacks_finish(stacks, false);
    intern_stacks(trace);
    write_timeline(trace);
    stacks_merge(stacks);
    for (size_t first = 0, next = 0, dumps = 0; first < stacks->all.count; first = next) {
        const struct sampled_stack *all = stacks->all.items;
        next = stacks_next_owner(stacks, first);
        if (all[first].key.owner)
            write_dump(trace, dumps++, all + first, all + next);
    }
}
