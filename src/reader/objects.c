/* Data objects as calls, and who touched each part of them first. Blocks of one allocating path are one
 * object. */
#include "format/heap.h"
#include "reader/blocks.h"

/* A page faults again after a fork, or when it is first read and then written. Only the first counts. */
enum { PAGE = 4096, WORD_PAGES = 64 };

constexpr size_t LONGEST_TOUCH = 4 * GIB;

struct object {
    uint32_t key; /* its call */
    struct heap_object blocks;
};

struct part {
    struct {
        uint32_t object, call, path, tid, numa_node;
    } key;
    uint64_t bytes, records;
    size_t serial; /* counts the parts as they come */
    const struct stack *thread;
    int64_t time;
};

struct touched_pages {
    struct {
        uint64_t serial, word;
    } key;
    uint64_t bits;
};

struct graft {
    struct {
        uint32_t object, call;
    } key;
    uint32_t call;
};

void objects_start(struct heap *heap)
{
    heap->objects = MAP_OF(struct object);
    heap->parts = MAP_OF(struct part);
    heap->pages = MAP_OF(struct touched_pages);
    heap->grafts = MAP_OF(struct graft);
}

static struct heap_object *blocks_of(struct heap *heap, uint32_t object)
{
    return &((struct object *)map_get(&heap->objects, &object))->blocks;
}

static uint32_t label(struct replay *replay, uint32_t parent, const char *name)
{
    return calls_named(replay, parent, pool_intern(&replay->recording->pool, text_of(name)));
}

/* Its bytes no longer count as those of the block around it. */
/* NOLINTNEXTLINE(misc-no-recursion): each call is for a later layer. */
void objects_admit(struct replay *replay, struct extent *extent, const struct text *name)
{
    struct heap *heap = replay->calls.heap;
    if (extent->object)
        return;
    uint64_t size = extent->unclaimed = extent->end - extent->start;
    struct extent *host = extent->layer < LAYER_HEAP ? heap_extent_at(heap, extent->layer + 1U, extent->start,
                                                                      name ? SMALL_BLOCK : 0)
                                                     : nullptr;
    const struct holder *holder = &heap->holders.items[name && host ? host->holder : extent->holder];
    if (host) {
        objects_admit(replay, host, nullptr);
        struct heap_object *around = blocks_of(heap, host->object);
        around->size -= MIN(MIN(size, host->unclaimed), around->size);
        host->unclaimed -= MIN(size, host->unclaimed);
    }
    uint32_t parent = MAX(holder->call, NODE_ROOT);
    extent->serial = ++heap->serials;
    extent->object =
        name ? calls_named(replay, parent, pool_format(&replay->recording->pool, "[object] %s", name->data))
             : label(replay, parent, extent->layer == LAYER_MAPPED ? "[mapping]" : "[heap]");
    struct heap_object *blocks = blocks_of(heap, extent->object);
    blocks->count++;
    blocks->size += size;
    blocks->largest = MAX(blocks->largest, size);
    blocks->shown |= holder->call ? holder->shown && holder->in_window : !filter_is_set(replay->filter);
}

/* The object of an address that is in no block. */
static uint32_t fallback_of(struct replay *replay, const struct event *event)
{
    const struct site *variable =
        event->variant & DATA_STATIC ? space_variable(&replay->calls.space, event->address) : nullptr;
    if (variable)
        return sampling_call(replay->recording->sampling, NODE_ROOT, variable);
    return label(replay, NODE_ROOT, event->variant & DATA_STACK ? "[stack]" : "[unknown]");
}

/* The range's bytes in pages that have no mark yet. With `marks`, they get one. */
static uint64_t new_bytes(struct heap *heap, uint64_t serial, uint64_t start, uint64_t end, bool marks)
{
    struct touched_pages *pages = nullptr;
    uint64_t bytes = 0;
    for (uint64_t size; start < end; start += size) {
        uint64_t page = start / PAGE, bit = 1ULL << page % WORD_PAGES;
        size = MIN(end - start, PAGE - start % PAGE);
        if (!pages || page % WORD_PAGES == 0)
            pages = map_get(&heap->pages, &(struct touched_pages){{serial, page / WORD_PAGES}});
        bytes += pages->bits & bit ? 0 : size;
        pages->bits |= marks ? bit : 0;
    }
    return bytes;
}

static void charge(struct heap *heap, const struct touch *touch, uint32_t object, uint64_t bytes)
{
    if (!bytes)
        return;
    struct heap_object *blocks = blocks_of(heap, object);
    blocks->observed += bytes;
    if (!touch->shown || !touch->in_window)
        return;
    blocks->shown = true;
    struct part *part = map_get(
        &heap->parts, &(struct part){{object, touch->call, touch->path, touch->tid, touch->numa_node}});
    if (!part->records++) {
        part->serial = heap->parts.count;
        part->time = touch->time;
        part->thread = touch->thread;
    }
    part->bytes += bytes;
}

/* Shares a range out among the extents in it, and returns the new bytes that are in none. */
/* NOLINTNEXTLINE(misc-no-recursion): each call is for a later layer. */
static uint64_t spread(struct replay *replay, const struct touch *touch, enum layer layer, uint64_t start,
                       uint64_t end)
{
    struct heap *heap = replay->calls.heap;
    if (start >= end)
        return 0;
    if (layer == LAYERS)
        return new_bytes(heap, 0, start, end, false);
    uint64_t rest = 0;
    for (struct extent *extent; (extent = extents_find(&heap->extents, layer, start, end));) {
        uint64_t from = MAX(start, extent->start), to = MIN(end, extent->end);
        objects_admit(replay, extent, nullptr);
        charge(heap, touch, extent->object, new_bytes(heap, extent->serial, from, to, true));
        rest += spread(replay, touch, layer + 1, start, from);
        start = to;
    }
    return rest + spread(replay, touch, layer + 1, start, end);
}

/* Several gaps may share a page, so theirs are marked last. */
static void place(struct replay *replay, const struct touch *touch)
{
    uint64_t rest = spread(replay, touch, LAYER_NAMED, touch->start, touch->end);
    charge(replay->calls.heap, touch, touch->fallback, rest);
    if (rest)
        new_bytes(replay->calls.heap, 0, touch->start, touch->end, true);
}

void objects_settle(struct replay *replay, struct heap_thread *thread)
{
    ARRAY_EACH (touch, thread->early)
        place(replay, touch);
    thread->early.count = 0;
}

void objects_touch(struct replay *replay, struct stack *writer, struct stack *current,
                   const struct event *event, int64_t time)
{
    struct heap *heap = replay->calls.heap;
    const struct stack *stack = calls_thread(replay, writer, event);
    struct heap_thread spare = {}, *thread = stack ? heap_thread(heap, stack) : &spare;
    uint64_t size = MIN(event->size, LONGEST_TOUCH);
    uint64_t start = event->address - (event->variant & DATA_STATIC && size ? event->address % size : 0);
    struct touch touch = {start,
                          start + MIN(size, UINT64_MAX - start),
                          calls_of_node(replay, event->value),
                          .numa_node = (uint32_t)event->serial,
                          .tid = stack ? stack->track.tid : (uint32_t)event->label,
                          .fallback = fallback_of(replay, event),
                          .thread = stack,
                          .time = time,
                          .in_window = time >= replay->filter->from && time <= replay->filter->to};
    if (event->variant & TOUCH_CONTINUES && thread->has_touched) {
        touch.path = thread->last.path;
        touch.shown = thread->last.shown;
    } else {
        touch.shown = calls_place(replay, writer, current, event, &touch.path);
        thread->last = touch;
    }
    heap->totals.watched = thread->has_touched = true;
    if (event->variant & TOUCH_EARLY && stack)
        *ARRAY_ADD(thread->early) = touch;
    else
        place(replay, &touch);
}

/* A copy of the call's path below the object. */
static uint32_t graft(struct replay *replay, uint32_t object, uint32_t call)
{
    struct sampling *sampling = replay->recording->sampling;
    struct graft *known = map_get(&replay->calls.heap->grafts, &(struct graft){{object, call}});
    if (known->call)
        return known->call;
    ARRAY(const struct site *) sites = {};
    for (; call > NODE_UNSAMPLED; call = sampling->paths.nodes.items[call].parent)
        *ARRAY_ADD(sites) = sampling->calls.items[call].site;
    if (call != NODE_ROOT)
        object = label(replay, object, call == NODE_PARTIAL ? "[partial]" : "[unsampled]");
    while (sites.count)
        object = sampling_call(sampling, object, sites.items[--sites.count]);
    free(sites.items);
    return known->call = object;
}

uint32_t objects_place(struct replay *replay, const struct event *event, uint32_t call)
{
    struct extent *extent = heap_extent_at(replay->calls.heap, LAYER_NAMED, event->address, SMALL_BLOCK);
    if (extent)
        objects_admit(replay, extent, nullptr);
    return graft(replay, extent ? extent->object : fallback_of(replay, event), call);
}

static int compare_rows(const void *left, const void *right)
{
    const struct heap_row *a = left, *b = right;
    return a->object != b->object ? ORDER(a->object, b->object) : ORDER(a->kind, b->kind);
}

static int compare_parts(const void *left, const void *right)
{
    const struct part *a = left, *b = right;
    return ORDER(a->serial, b->serial);
}

static void add_rows(struct replay *replay, struct heap *heap)
{
    typeof(replay->recording->sampling->heap_rows) *rows = &replay->recording->sampling->heap_rows;
    size_t first = rows->count;
    ARRAY(struct part) parts = {};
    MAP_EACH (struct part, part, &heap->parts)
        *ARRAY_ADD(parts) = *part;
    ARRAY_SORT(parts, compare_parts);
    ARRAY_EACH (part, parts) {
        struct sample sample = {part->time, .weight = part->bytes,
                                .call = graft(replay, part->key.object, part->key.call),
                                .path = part->key.path};
        heap_deliver(replay, OF_TOUCHED, sample, part->thread, part->records);
        heap->totals.touched += part->bytes;
        *ARRAY_ADD(*rows) = (struct heap_row){HEAP_PART, part->key.object, part->key.call, part->key.path,
                                              .part = {part->key.tid, part->key.numa_node, part->bytes}};
    }
    MAP_EACH (struct object, object, &heap->objects)
        *ARRAY_ADD(*rows) = (struct heap_row){HEAP_OBJECT, object->key, .blocks = object->blocks};
    *ARRAY_ADD(*rows) = (struct heap_row){HEAP_PROCESS, .process = heap->totals};
    qsort(rows->items + first, rows->count - first, sizeof *rows->items, compare_rows);
    free(parts.items);
}

void objects_finish(struct replay *replay)
{
    struct heap *heap = replay->calls.heap;
    if (heap->metrics[OF_TOUCHED] && replay->visitor->sample)
        add_rows(replay, heap);
    struct map *maps[] = {&heap->objects, &heap->parts, &heap->pages, &heap->grafts};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_clear(maps[i]);
}
