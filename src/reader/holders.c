/* Who holds the live bytes: their peak, what is left at the end, and the counter. */
#include "reader/blocks.h"

void holders_start(struct heap *heap)
{
    heap->known_holders = MAP_OF(struct known_holder);
    ARRAY_REACH(heap->holders, 1);
}

static NOINLINE uint32_t find_holder(struct replay *replay, const struct holder_key *key, struct holder model)
{
    struct heap *heap = replay->calls.heap;
    struct known_holder *known = map_get(&heap->known_holders, key);
    if (!known->holder) {
        model.call = replay->visitor->sample ? calls_of_node(replay, key->node) : 0;
        known->holder = (uint32_t)heap->holders.count;
        *ARRAY_ADD(heap->holders) = model;
    }
    return known->holder;
}

uint32_t holder_of(struct replay *replay, struct stack *writer, struct stack *current, uint64_t node,
                   int64_t time)
{
    static const struct event own;
    struct heap *heap = replay->calls.heap;
    uint32_t path = 0;
    bool shown = (!heap->is_filtered && !current->depth && !writer->depth) ||
                 calls_place(replay, writer, current, &own, &path);
    bool in_window = time >= replay->filter->from && time <= replay->filter->to;
    struct holder_key key = {node, path, writer->track.index * 4 + shown * 2U + in_window};
    struct known_holder *recent =
        &heap->recent_holders[(node + path * 61ULL + key.thread_and_flags * 251ULL) % RECENT_HOLDERS];
    if (unlikely(recent->key.node != node || recent->key.path != path ||
                 recent->key.thread_and_flags != key.thread_and_flags || !recent->holder))
        *recent = (struct known_holder){
            key, find_holder(replay, &key, (struct holder){0, path, writer, time, shown, in_window})};
    return recent->holder;
}

static void send_entry(struct replay *replay, const struct level *level, struct event event)
{
    struct pool *pool = &replay->recording->pool;
    struct entry entry = {&event,
                          level->time,
                          .pid = level->thread->pid,
                          .tid = level->thread->track.tid,
                          .domain = pool_intern(pool, TEXT("memory")),
                          .name = pool_intern(pool, TEXT("live bytes")),
                          .label = &no_text,
                          .latest = level->bytes,
                          .selected = true};
    event.variant = VALUE_U64;
    event.more = no_text;
    replay->visitor->entry(replay->visitor->context, &entry, &level->thread->track);
}

static void show_level(struct replay *replay, struct level *level)
{
    struct heap *heap = replay->calls.heap;
    if (level->thread && replay->visitor->entry) {
        if (!heap->has_counter) /* an item of ITT's type for units */
            send_entry(replay, level,
                       (struct event){REC_COUNTER_CONTEXT, .value = 1, .data = TEXT("\5bytes\0")});
        heap->has_counter = true;
        send_entry(replay, level, (struct event){REC_COUNTER_SET, .value = level->bytes, .data = no_text});
    }
    level->thread = nullptr;
}

/* Of each stretch of time, the counter shows the highest level and the last. */
static NOINLINE void show_levels(struct replay *replay, int64_t time)
{
    struct heap *heap = replay->calls.heap;
    if (heap->latest.bytes == heap->highest.bytes)
        heap->latest.thread = nullptr;
    show_level(replay, &heap->highest);
    show_level(replay, &heap->latest);
    int64_t age = time - MAX(MIN(replay->filter->from, time), 0);
    heap->counter_due = time + MIN(MAX(age / 1024, MILLISECOND / 100), 10 * (int64_t)MILLISECOND);
}

static ALWAYS_INLINE void note_level(struct replay *replay, const struct stack *thread, int64_t time)
{
    struct heap *heap = replay->calls.heap;
    if (unlikely(time >= heap->counter_due))
        show_levels(replay, time);
    const struct level level = {heap->live, time, thread};
    heap->latest = level;
    if (!heap->highest.thread || heap->live > heap->highest.bytes)
        heap->highest = level;
    if (heap->live > heap->totals.peak) {
        heap->totals.peak = heap->live;
        heap->totals.peak_time = time;
        heap->peaks++;
    }
}

/* What was allocated before the window is live in it too. */
static COLD void enter_window(struct replay *replay, int64_t time)
{
    struct heap *heap = replay->calls.heap;
    if (time < replay->filter->from)
        return;
    heap->in_window = true;
    ARRAY_EACH (holder, heap->holders)
        if (holder->shown && holder->live) {
            note_level(replay, holder->thread, replay->filter->from);
            break;
        }
}

static void note_peak(const struct heap *heap, struct holder *holder)
{
    if (holder->peak_number != heap->peaks)
        holder->at_peak = holder->live;
    holder->peak_number = heap->peaks;
}

void holder_change(struct replay *replay, uint32_t index, uint64_t bytes, int64_t time)
{
    struct heap *heap = replay->calls.heap;
    struct holder *holder = &heap->holders.items[index];
    if (!holder->shown)
        return;
    if (unlikely(!heap->in_window))
        enter_window(replay, time);
    note_peak(heap, holder);
    holder->live += bytes;
    heap->live += bytes;
    if (heap->in_window && time <= replay->filter->to)
        note_level(replay, holder->thread, time);
}

void heap_deliver(struct replay *replay, enum heap_metric which, struct sample sample,
                  const struct stack *thread, uint64_t records)
{
    struct metric *metric = replay->calls.heap->metrics[which];
    if (!metric || !replay->visitor->sample || sample.weight == 0)
        return;
    sample.flags = SAMPLE_ADDITION | SAMPLE_OFF_TIMELINE | SAMPLE_SYNCHRONOUS;
    metric->count += records;
    metric->partial += replay->recording->sampling->calls.items[sample.call].partial ? records : 0;
    calls_deliver(replay, metric, &sample, thread);
}

static uint64_t nearest(double count)
{
    return count > 0 && count < (double)INT64_MAX ? (uint64_t)(count + 0.5) : 0;
}

static void deliver(struct replay *replay, enum heap_metric metric, const struct holder *holder,
                    uint64_t weight, uint64_t records)
{
    struct sample sample = {MAX(holder->time, replay->filter->from), .weight = weight, .call = holder->call,
                            .creator = holder->thread->creator, .path = holder->path};
    heap_deliver(replay, metric, sample, holder->thread, records);
}

void holders_finish(struct replay *replay)
{
    struct heap *heap = replay->calls.heap;
    struct heap_process *totals = &heap->totals;
    if (!heap->in_window)
        enter_window(replay, replay->last_time);
    show_levels(replay, 0);
    ARRAY_EACH (holder, heap->holders) {
        if (!holder->shown)
            continue;
        note_peak(heap, holder);
        deliver(replay, OF_PEAK, holder, holder->at_peak, 1);
        if (!holder->in_window)
            continue;
        deliver(replay, OF_ALLOCATED, holder, holder->allocated, holder->records);
        deliver(replay, OF_ALLOCATIONS, holder, nearest(holder->allocations), holder->records);
        deliver(replay, OF_LEAKED, holder, holder->live, holder->live_records);
        totals->allocated += holder->allocated;
        totals->allocations += nearest(holder->allocations);
        totals->leaked += holder->live;
        totals->leaked_blocks += nearest(holder->live_blocks);
    }
    free(heap->holders.items);
    map_clear(&heap->known_holders);
}
