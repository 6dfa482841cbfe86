/* Pairs the blocks of a process with their releases. A small block is only an item in a map. One that may be
 * searched for by an address inside it is an extent too, and mappings and named ranges are only that. */
#include "format/heap.h"
#include "format/record.h"
#include "reader/blocks.h"

/* An object from its allocation on, even if no touch of it is seen. */
constexpr size_t LARGE_BLOCK = MIB;

/* How far into a block of the heap a custom allocator that wraps malloc may start its own. */
enum { HEADER_REACH = 64 };

struct change {
    struct replay *replay;
    struct heap *heap;
    int64_t time;
};

static uint64_t end_of(const struct event *event)
{
    return event->address + MIN(event->size, UINT64_MAX - event->address);
}

static struct block_map *blocks_of(struct heap *heap, enum layer layer)
{
    return &heap->blocks[layer == LAYER_CUSTOM];
}

static double blocks_in(uint64_t weight, uint64_t size)
{
    return unlikely(weight != size) && size ? (double)weight / (double)size : 1;
}

/* The bytes that a custom allocator has handed on are held by those who got them. */
static uint64_t held(const struct extent *extent)
{
    uint64_t size = extent->end - extent->start;
    if (!extent->carved || !size)
        return extent->weight;
    return (uint64_t)((unsigned __int128)extent->weight * (size - MIN(extent->carved, size)) / size);
}

static struct extent extent_of(const struct live_block *block, enum layer layer)
{
    if (!block->holder)
        return *block->extent;
    return (struct extent){block->start, block->start + block->size, block->weight, .holder = block->holder,
                           .layer = (uint8_t)layer};
}

static struct extent *promote(struct heap *heap, struct live_block *block, enum layer layer)
{
    struct extent extent = extent_of(block, layer);
    if (block->holder)
        *block = (struct live_block){block->start, .extent = extents_add(&heap->extents, &extent)};
    return block->extent;
}

static struct extent *small_block_at(struct heap *heap, enum layer layer, uint64_t address, uint64_t reach)
{
    const struct block_map *blocks = blocks_of(heap, layer);
    uint64_t step = layer == LAYER_HEAP ? sizeof(void *) : 1, start = address - address % step;
    for (; blocks->count && address - start <= reach; start -= step) {
        struct live_block *block = block_map_find(blocks, start);
        if (block)
            return address < extent_of(block, layer).end ? promote(heap, block, layer) : nullptr;
    }
    return nullptr;
}

struct extent *heap_extent_at(struct heap *heap, enum layer layer, uint64_t address, uint64_t reach)
{
    struct extent *extent = nullptr;
    for (; !extent && layer < LAYERS; layer++) {
        extent = extents_find(&heap->extents, layer, address, address + 1);
        if (!extent && (layer == LAYER_CUSTOM || layer == LAYER_HEAP))
            extent = small_block_at(heap, layer, address, reach);
    }
    return extent;
}

static NOINLINE void carve(const struct change *change, const struct extent *custom, bool takes)
{
    struct extent *host = heap_extent_at(change->heap, LAYER_HEAP, custom->start, HEADER_REACH);
    if (!host)
        return;
    uint64_t before = held(host), size = MIN(custom->end, host->end) - custom->start;
    host->carved = takes ? host->carved + size : host->carved - MIN(size, host->carved);
    holder_change(change->replay, host->holder, held(host) - before, change->time);
}

/* Counts the extent in or out. No byte is held twice on the way, which would show as a peak. */
static ALWAYS_INLINE void count(const struct change *change, const struct extent *extent, bool is_live)
{
    struct holder *holder = &change->heap->holders.items[extent->holder];
    double blocks = blocks_in(extent->weight, extent->end - extent->start);
    holder->live_blocks += is_live ? blocks : -blocks;
    holder->live_records += is_live ? 1 : -1ULL;
    if (extent->layer == LAYER_CUSTOM && is_live)
        carve(change, extent, true);
    holder_change(change->replay, extent->holder, is_live ? held(extent) : -held(extent), change->time);
    if (extent->layer == LAYER_CUSTOM && !is_live)
        carve(change, extent, false);
}

static struct extent piece_of(struct extent whole, uint64_t start, uint64_t end)
{
    uint64_t share = (uint64_t)((unsigned __int128)whole.carved * (end - start) / (whole.end - whole.start));
    whole.start = start;
    whole.end = end;
    whole.weight = end - start;
    whole.carved = share;
    return whole;
}

/* Takes a range out of the mappings or of the named ranges. `thread` is NULL unless it is to keep the pieces.
 */
static void cut(const struct change *change, enum layer layer, uint64_t start, uint64_t end,
                struct heap_thread *thread)
{
    struct extents *extents = &change->heap->extents;
    for (struct extent *found; (found = extents_find(extents, layer, start, end));) {
        struct extent whole = *found, rests[] = {piece_of(whole, whole.start, MAX(start, whole.start)),
                                                 piece_of(whole, MIN(end, whole.end), whole.end)};
        struct holder *holder = &change->heap->holders.items[whole.holder];
        int pieces = -1;
        extents_remove(extents, found);
        for (size_t i = 0; i < COUNT_OF(rests); i++)
            pieces += rests[i].weight && extents_add(extents, &rests[i]);
        holder->live_blocks += pieces;
        holder->live_records += (uint64_t)pieces;
        holder_change(change->replay, whole.holder, held(&rests[0]) + held(&rests[1]) - held(&whole),
                      change->time);
        if (thread)
            *ARRAY_ADD(thread->moving) = piece_of(whole, rests[0].end, rests[1].start);
    }
}

static ALWAYS_INLINE void drop_block(const struct change *change, struct live_block *block, enum layer layer,
                                     struct heap_thread *thread)
{
    struct heap *heap = change->heap;
    struct extent extent = extent_of(block, layer);
    if (!block->holder)
        extents_remove(&heap->extents, block->extent);
    if (unlikely(heap->has_names))
        cut(change, LAYER_NAMED, extent.start, extent.end, nullptr);
    count(change, &extent, false);
    if (thread)
        *ARRAY_ADD(thread->moving) = extent;
}

/* Returns NULL for a small block. What was at its address was released by a call that we did not see. */
static ALWAYS_INLINE struct extent *add(const struct change *change, const struct extent *extent)
{
    struct heap *heap = change->heap;
    uint64_t size = extent->end - extent->start;
    struct live_block *block = extent->layer == LAYER_MAPPED
                                   ? nullptr
                                   : block_map_get(blocks_of(heap, extent->layer), extent->start);
    if (!block)
        cut(change, LAYER_MAPPED, extent->start, extent->end, nullptr);
    else if (unlikely(block_is_live(block)))
        drop_block(change, block, extent->layer, nullptr);
    count(change, extent, true);
    if (block && size < SMALL_BLOCK && !extent->carved) {
        *block = (struct live_block){extent->start, extent->holder, (uint32_t)size, .weight = extent->weight};
        return nullptr;
    }
    struct extent *added = extents_add(&heap->extents, extent);
    if (block)
        *block = (struct live_block){extent->start, .extent = added};
    return added;
}

static enum layer layer_of(const struct event *event)
{
    return event->variant & BLOCK_MAPPED   ? LAYER_MAPPED
           : event->variant & BLOCK_CUSTOM ? LAYER_CUSTOM
                                           : LAYER_HEAP;
}

struct new_block {
    uint64_t start, size;
    uint64_t weight; /* 0 if that is its size */
    uint32_t holder;
    enum layer layer;
};

static ALWAYS_INLINE void take_block(const struct change *change, struct new_block block)
{
    struct heap *heap = change->heap;
    uint64_t size = MIN(block.size, UINT64_MAX - block.start);
    struct extent extent = {block.start, block.start + size,
                            block.weight && block.layer == LAYER_HEAP ? block.weight : size,
                            .holder = block.holder, .layer = (uint8_t)block.layer};
    struct holder *holder = &heap->holders.items[extent.holder];
    double blocks = blocks_in(extent.weight, size);
    holder->records++;
    holder->allocated += extent.weight;
    holder->allocations += blocks;
    if (blocks > 1 && heap->metrics[OF_ALLOCATIONS])
        heap->metrics[OF_ALLOCATIONS]->grain = MAX(heap->metrics[OF_ALLOCATIONS]->grain, blocks);
    struct extent *added = add(change, &extent);
    if (size >= LARGE_BLOCK && change->replay->visitor->sample)
        objects_admit(change->replay, added, nullptr);
}

static ALWAYS_INLINE void release(const struct change *change, enum layer layer, uint64_t start,
                                  struct heap_thread *thread)
{
    struct live_block *block = block_map_find(blocks_of(change->heap, layer), start);
    if (block) {
        drop_block(change, block, layer, thread);
        block_map_remove(blocks_of(change->heap, layer), block);
    }
}

static void take_release(const struct change *change, struct heap_thread *thread, const struct event *event)
{
    if (event->variant & BLOCK_MOVING)
        thread->moving.count = 0;
    else
        thread = nullptr;
    if (layer_of(event) == LAYER_MAPPED) {
        cut(change, LAYER_NAMED, event->address, end_of(event), nullptr);
        cut(change, LAYER_MAPPED, event->address, end_of(event), thread);
    } else {
        release(change, layer_of(event), event->address, thread);
    }
}

/* The pieces stay listed, since mremap can both keep a mapping and make another of it. */
static void take_back(const struct change *change, const struct heap_thread *thread)
{
    ARRAY_EACH (extent, thread->moving)
        add(change, extent);
}

static void take_name(const struct change *change, const struct event *event)
{
    struct extent extent = {event->address, end_of(event), .layer = LAYER_NAMED};
    cut(change, LAYER_NAMED, extent.start, extent.end, nullptr);
    change->heap->has_names = true;
    if (event->name && extent.start < extent.end)
        objects_admit(change->replay, extents_add(&change->heap->extents, &extent),
                      string_text(change->replay, event->name));
}

static void take_mode(struct replay *replay, struct heap *heap, const struct event *event)
{
    struct pool *pool = &replay->recording->pool;
    heap->totals.grain = event->value;
    for (size_t i = 0; i < HEAP_METRICS; i++) {
        struct metric *metric = heap->metrics[i] =
            sampling_named_metric(replay->recording, pool_intern(pool, text_of(heap_metric_names[i])));
        metric->unit = i == OF_ALLOCATIONS ? &no_text : pool_intern(pool, TEXT("bytes"));
        if (i != OF_ALLOCATIONS && i != OF_TOUCHED)
            metric->grain = MAX(metric->grain, (double)event->value);
    }
}

static COLD struct heap *start(struct replay *replay)
{
    struct heap *heap = replay->calls.heap = memory_get(sizeof *heap);
    heap->totals = (struct heap_process){replay->process.pid, replay->process.rank};
    heap->counter_due = INT64_MIN;
    heap->is_filtered = filter_is_set(replay->filter);
    holders_start(heap);
    objects_start(heap);
    return heap;
}

void heap_take(struct replay *replay, struct stack *writer, struct stack *current, const struct event *event,
               int64_t time)
{
    struct heap *heap = likely(replay->calls.heap) ? replay->calls.heap : start(replay);
    struct heap_thread *thread = heap_thread(heap, writer);
    const struct change change = {replay, heap, time};
    if (event->type == REC_BLOCK) {
        if (unlikely(event->variant & BLOCK_KEPT))
            take_back(&change, thread);
        else if (event->address && (!(event->variant & BLOCK_MOVED) || thread->moving.count))
            take_block(&change, (struct new_block){event->address, event->size, event->serial,
                                                   holder_of(replay, writer, current, event->value, time),
                                                   layer_of(event)});
        if (unlikely(thread->early.count))
            objects_settle(replay, thread);
    } else if (event->type == REC_BLOCK_FREE) {
        take_release(&change, thread, event);
    } else if (event->type == REC_MEMORY) {
        take_mode(replay, heap, event);
    } else if (event->type == REC_TOUCH && replay->visitor->sample) {
        objects_touch(replay, writer, current, event, time);
    } else if (event->type == REC_DATA_OBJECT && replay->visitor->sample) {
        take_name(&change, event);
    }
}

/* The masks of the two records that come in millions. */
enum {
    PLAIN_RELEASE = MASK_ADDRESS,
    PLAIN_BLOCK = MASK_ADDRESS | MASK_VALUE | MASK_SIZE,
    LONGEST_PLAIN = 2 + 5 * VARINT_ROOM
};

struct plain_record {
    uint64_t ticks, address, size, node;
    bool allocates;
};

/* Moves the cursor past the record, unless it is of another kind, or later than `until`. */
static ALWAYS_INLINE bool next_plain(struct heap_cursor *cursor, uint64_t until, struct plain_record *record)
{
    const unsigned char *at = cursor->at;
    if (cursor->end - at < LONGEST_PLAIN || *at != GENERAL_TAG)
        return false;
    uint64_t type = at[1], delta, mask;
    at = varint_get(varint_get(varint_get(at + 2, &delta), &mask), &record->address);
    record->allocates = type == REC_BLOCK && mask == PLAIN_BLOCK && record->address;
    if ((!record->allocates && (type != REC_BLOCK_FREE || mask != PLAIN_RELEASE)) ||
        delta > until - cursor->ticks)
        return false;
    cursor->at = record->allocates ? varint_get(varint_get(at, &record->node), &record->size) : at;
    record->ticks = cursor->ticks += delta;
    return true;
}

/* Records are decoded some ahead, so that their places in a large map are fetched in time. */
bool heap_run(struct replay *replay, struct stack *writer, struct stack *current, struct heap_cursor *given)
{
    enum { AHEAD = 16 };
    struct change change = {replay, replay->calls.heap, given->time};
    struct heap_cursor cursor = *given;
    const struct segment segment = *timeline_segment(&replay->timeline, cursor.ticks);
    if (heap_thread(change.heap, writer)->early.count || cursor.ticks > cursor.until ||
        cursor.ticks - segment.ticks >= segment.reach)
        return false;
    const uint64_t until =
        cursor.ticks + MIN(cursor.until - cursor.ticks, segment.reach - 1 - (cursor.ticks - segment.ticks));
    struct plain_record ring[AHEAD];
    uint64_t node = 0;   /* of the last block */
    uint32_t holder = 0; /* which without filters depends on nothing else here */
    bool more = true;
    for (size_t decoded = 0, taken = 0;; taken++) {
        while (more && decoded - taken < AHEAD && (more = next_plain(&cursor, until, &ring[decoded % AHEAD])))
            block_map_prefetch(blocks_of(change.heap, LAYER_HEAP), ring[decoded++ % AHEAD].address);
        if (taken == decoded)
            break;
        const struct plain_record *record = &ring[taken % AHEAD];
        change.time = MAX(cursor.time, segment_time(&segment, record->ticks));
        if (!record->allocates) {
            release(&change, LAYER_HEAP, record->address, nullptr);
            continue;
        }
        if (record->node != node || !holder || change.heap->is_filtered)
            holder = holder_of(replay, writer, current, node = record->node, change.time);
        take_block(&change, (struct new_block){record->address, record->size, 0, holder, LAYER_HEAP});
    }
    replay->last_time = MAX(replay->last_time, change.time);
    bool ran = cursor.at != given->at;
    *given = cursor;
    return ran;
}

/* Without CPU samples, every thread that was seen counts. */
static uint32_t count_workers(const struct heap *heap)
{
    enum { SMALLEST_SHARE = 20 };
    uint64_t most = 0;
    uint32_t workers = 0;
    ARRAY_EACH (thread, heap->threads)
        most = MAX(most, thread->cpu);
    ARRAY_EACH (thread, heap->threads)
        workers += most ? thread->cpu > most / SMALLEST_SHARE : thread->has_touched;
    return workers;
}

void heap_finish(struct replay *replay)
{
    struct heap *heap = replay->calls.heap;
    ARRAY_EACH (thread, heap->threads) {
        objects_settle(replay, thread);
        free(thread->moving.items);
        free(thread->early.items);
    }
    heap->totals.workers = count_workers(heap);
    holders_finish(replay);
    objects_finish(replay);
    free(heap->blocks[0].slots);
    free(heap->blocks[1].slots);
    extents_free(&heap->extents);
    free(heap->threads.items);
    free(heap);
}
