#include "export/lanes.h"

#include "export/export.h"
#include "export/titles.h"

struct known_counter {
    struct {
        const struct text *domain, *name;
        uint64_t type;
    } key;
    struct lane *lane;
    const struct text *unit;
};

/* A span outside the stack, which stays at one address while it is open. */
struct open_slice {
    const struct span *key;
    struct slice slice;
};

static void announce(const struct lanes *lanes, const struct lane *lane)
{
    if (lanes->writer.lane)
        lanes->writer.lane(lanes->writer.context, lane);
}

struct lane *lanes_add(struct lanes *lanes, struct lane model)
{
    struct lane *lane = pool_get(&lanes->recording->pool, sizeof *lane);
    *lane = model;
    lane->index = (uint32_t)lanes->all.count;
    lane->now = INT64_MIN;
    lane->process = model.parent ? model.parent->process : model.process;
    *ARRAY_ADD(lanes->all) = lane;
    announce(lanes, lane);
    return lane;
}

static void end_process(struct lanes *lanes)
{
    lanes->threads.count = 0;
    sides_clear(lanes);
    map_clear(&lanes->counters);
    map_clear(&lanes->open);
    flows_clear(&lanes->flows);
}

static void take_process(void *context, const struct process *process)
{
    struct lanes *lanes = context;
    struct pool *pool = &lanes->recording->pool;
    end_process(lanes);
    lanes->process = lanes_add(
        lanes, (struct lane){.role = LANE_PROCESS,
                             .process = memcpy(pool_get(pool, sizeof *process), process, sizeof *process),
                             .name = process_title(pool, process)});
}

static NOINLINE struct lane *meet_thread(struct lanes *lanes, const struct track *track)
{
    struct lane **lane = &ARRAY_REACH(lanes->threads, (size_t)track->index + 1)[track->index];
    if (!*lane)
        return *lane = lanes_add(lanes, (struct lane){.role = LANE_THREAD,
                                                      .parent = lanes->process,
                                                      .name = track->name,
                                                      .tid = track->tid});
    (*lane)->name = track->name;
    announce(lanes, *lane);
    return *lane;
}

static ALWAYS_INLINE struct lane *thread_of(struct lanes *lanes, const struct track *track)
{
    struct lane *lane =
        likely(track->index < lanes->threads.count) ? lanes->threads.items[track->index] : nullptr;
    return likely(lane && lane->name == track->name) ? lane : meet_thread(lanes, track);
}

static void take_track(void *context, const struct process *, const struct track *track)
{
    struct lane *thread = thread_of(context, track);
    free(thread->tasks.items);
    memset(&thread->tasks, 0, sizeof thread->tasks);
}

static ALWAYS_INLINE struct slice *innermost(const struct lane *thread)
{
    return thread && thread->tasks.count ? &thread->tasks.items[thread->tasks.count - 1] : nullptr;
}

static void draw(void *context, struct anchor *from, const struct anchor *to)
{
    const struct lanes *lanes = context;
    lanes->writer.flow(lanes->writer.context, from, to);
}

static NOINLINE void join_flows(struct lanes *lanes, const struct slice *slice, const struct span *span)
{
    struct anchor here = {span->begin, span->domain, slice->lane->index, slice->number};
    flows_parent(&lanes->flows, span->parent, here);
    flows_define(&lanes->flows, span->id, here);
}

static NOINLINE void mark_brief(struct lanes *lanes, const struct slice *slice, const struct span *span)
{
    struct anchor *begin = flows_find(&lanes->flows, span->id);
    if (begin && begin->number == slice->number)
        begin->brief = true;
}

static ALWAYS_INLINE void enter(struct lanes *lanes, const struct slice *slice, const struct span *span)
{
    slice->lane->now = span->begin;
    slice->lane->depth++;
    if (lanes->writer.enter)
        lanes->writer.enter(lanes->writer.context, slice, span);
    if (unlikely(span->has_ids) && lanes->writer.flow)
        join_flows(lanes, slice, span);
}

static ALWAYS_INLINE void leave(struct lanes *lanes, const struct slice *slice, const struct span *span)
{
    struct lane *lane = slice->lane;
    lanes->lengthened += span->end < lane->now;
    lane->now = MAX(lane->now, span->end);
    if (lanes->writer.leave)
        lanes->writer.leave(lanes->writer.context, slice, span);
    if (unlikely(span->has_ids) && lane->now == span->begin)
        mark_brief(lanes, slice, span);
    if (!--lane->depth && unlikely(lane->side))
        side_release(lane);
}

/* Where the program's clocks allow, the lane of the task around it. */
static ALWAYS_INLINE struct slice place_nested(struct lanes *lanes, struct lane *thread,
                                               const struct span *span)
{
    const struct slice *around = innermost(thread);
    struct lane *lane = around ? around->lane : thread;
    return (struct slice){likely(span->begin >= lane->now) ? lane : side_take(lanes, thread, span),
                          ++lanes->spans, around ? around->number : 0};
}

/* It may be out of order, and leaves the lane's time alone. */
static void show_marker(struct lanes *lanes, struct lane *thread, const struct span *span)
{
    struct slice slice = {thread, ++lanes->spans};
    int64_t now = thread->now;
    enter(lanes, &slice, span);
    leave(lanes, &slice, span);
    thread->now = now;
}

static bool is_of_process(enum kind kind)
{
    return kind == KIND_OVERLAPPED || kind == KIND_REGION || kind == KIND_FRAME;
}

static NOINLINE void begin_other(struct lanes *lanes, const struct span *span, const struct track *track)
{
    struct lane *thread = track && !is_of_process(span->kind) ? thread_of(lanes, track) : nullptr;
    if (thread && span->kind == KIND_MARKER && lanes->writer.sorts) {
        show_marker(lanes, thread, span);
        return;
    }
    struct slice slice =
        thread && span->kind == KIND_WAIT
            ? place_nested(lanes, thread, span)
            : (struct slice){side_take(lanes, thread ? thread : lanes->process, span), ++lanes->spans};
    ((struct open_slice *)map_get(&lanes->open, &span))->slice = slice;
    enter(lanes, &slice, span);
}

static NOINLINE void end_other(struct lanes *lanes, const struct span *span)
{
    struct open_slice *open = map_find(&lanes->open, &span);
    if (!open)
        return;
    leave(lanes, &open->slice, span);
    map_remove(&lanes->open, open);
}

static void take_begin(void *context, const struct span *span, const struct track *track)
{
    struct lanes *lanes = context;
    if (unlikely(span->kind != KIND_TASK)) {
        begin_other(lanes, span, track);
        return;
    }
    struct lane *thread = thread_of(lanes, track);
    struct slice slice = place_nested(lanes, thread, span);
    if (likely(thread->tasks.count < thread->tasks.capacity))
        thread->tasks.items[thread->tasks.count++] = slice;
    else
        *ARRAY_ADD(thread->tasks) = slice;
    enter(lanes, &slice, span);
}

static void take_end(void *context, const struct span *span, const struct track *track)
{
    struct lanes *lanes = context;
    if (unlikely(span->kind != KIND_TASK)) {
        end_other(lanes, span);
        return;
    }
    struct lane *thread = thread_of(lanes, track);
    const struct slice *slice = innermost(thread);
    if (likely(slice)) {
        thread->tasks.count--;
        leave(lanes, slice, span);
    }
}

static struct known_counter *counter_of(struct lanes *lanes, const struct entry *entry)
{
    return map_get(&lanes->counters,
                   &(struct known_counter){{entry->domain, entry->name, entry->event->variant}});
}

static void take_context(struct lanes *lanes, const struct entry *entry)
{
    struct known_counter *counter = counter_of(lanes, entry);
    const char *key;
    for (struct text items = entry->event->data, value; context_next(&items, &key, &value);)
        if (strcmp(key, "units") == 0)
            counter->unit = pool_intern(&lanes->recording->pool, value);
    if (counter->lane && counter->unit && counter->lane->unit != counter->unit) {
        counter->lane->unit = counter->unit;
        announce(lanes, counter->lane);
    }
}

static void take_count(struct lanes *lanes, const struct entry *entry)
{
    struct known_counter *counter = counter_of(lanes, entry);
    if (!counter->unit)
        counter->unit = entry->event->type == REC_XPTI_MEMORY
                            ? pool_intern(&lanes->recording->pool, TEXT("bytes"))
                            : &no_text;
    if (!counter->lane)
        counter->lane = lanes_add(lanes, (struct lane){.role = LANE_COUNTER,
                                                       .parent = lanes->process,
                                                       .name = entry->name,
                                                       .domain = entry->domain,
                                                       .unit = counter->unit,
                                                       .type = (uint8_t)entry->event->variant});
    lanes->writer.count(lanes->writer.context, counter->lane, entry);
}

static void take_relation(struct lanes *lanes, const struct lane *thread, const struct entry *entry)
{
    const struct span *task = entry->within;
    const struct slice *slice = task_is_drawn(task) ? innermost(thread) : nullptr;
    flows_entry(&lanes->flows, entry,
                slice ? (struct anchor){entry->time, task->domain, slice->lane->index, slice->number}
                      : (struct anchor){});
}

static void take_entry(void *context, const struct entry *entry, const struct track *track)
{
    struct lanes *lanes = context;
    enum action action = event_info(entry->event)->action;
    if (action == DO_COUNTER && lanes->writer.count)
        take_count(lanes, entry);
    else if (action == DO_CONTEXT)
        take_context(lanes, entry);
    else if ((action == DO_RELATION || action == DO_FORGET) && lanes->writer.flow)
        take_relation(lanes, thread_of(lanes, track), entry);
    else if (lanes->writer.note)
        notes_take(lanes, thread_of(lanes, track), entry);
}

static void take_sample(void *context, const struct sample *sample, const struct track *track)
{
    struct lanes *lanes = context;
    lanes->writer.sample(lanes->writer.context, track ? thread_of(lanes, track) : lanes->process, sample);
}

void lanes_read(struct lanes *lanes, struct recording *recording, const struct filter *filter,
                const struct lane_writer *writer)
{
    bool spans = writer->enter || writer->leave;
    *lanes = (struct lanes){recording, *writer, .counters = MAP_OF(struct known_counter),
                            .open = MAP_OF(struct open_slice),
                            .flows = {FLOW_LIMIT, draw, lanes, begins_are_late(filter)}};
    ARRAY_REACH(lanes->all, 1);
    flows_start(&lanes->flows);
    sides_start(lanes);
    recording_read(recording, filter,
                   &(struct visitor){lanes, .attributes = writer->attributes, .process_begin = take_process,
                                     .begin = spans ? take_begin : nullptr, .end = spans ? take_end : nullptr,
                                     .entry = take_entry, .sample = writer->sample ? take_sample : nullptr,
                                     .track = take_track, .stop = writer->stop});
    if (lanes->lengthened && writer->enter)
        recording_problem(recording,
                          "%lu tasks are dated to end before tasks inside them, and are drawn longer",
                          lanes->lengthened);
    if (writer->note)
        notes_finish(lanes);
    end_process(lanes);
}

void lanes_free(struct lanes *lanes)
{
    ARRAY_EACH (lane, lanes->all)
        if (*lane)
            free((*lane)->tasks.items);
    free(lanes->all.items);
    free(lanes->threads.items);
}
