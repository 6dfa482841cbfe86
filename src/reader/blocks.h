/* The state of one process's memory, which heap.c, holders.c and objects.c share. */
#pragma once

#include "reader/block_map.h"
#include "reader/extents.h"
#include "reader/replay.h"

/* The blocks of one call path, path of tasks and thread. */
struct holder {
    uint32_t call, path;
    const struct stack *thread;
    int64_t time;   /* of its first block */
    bool shown;     /* by all filters but those of time */
    bool in_window; /* its blocks were allocated between --from and --to */
    uint64_t records, allocated, live, live_records;
    double allocations, live_blocks; /* which samples only estimate */
    /* What it held at the peak of that number. If a later peak has come, that is `live`. */
    uint64_t at_peak, peak_number;
};

struct known_holder {
    struct holder_key {
        uint64_t node;
        uint32_t path, thread_and_flags;
    } key;
    uint32_t holder;
};

enum { RECENT_HOLDERS = 4093 };

struct level {
    uint64_t bytes;
    int64_t time;
    const struct stack *thread; /* NULL if the level is not set */
};

struct touch {
    uint64_t start, end;
    uint32_t call, path, numa_node, tid;
    uint32_t fallback; /* the object for what lies in no block */
    const struct stack *thread;
    int64_t time;
    bool shown, in_window;
};

struct heap_thread {
    uint64_t cpu;
    bool has_touched;
    ARRAY(struct extent) moving; /* what its last BLOCK_MOVING released */
    ARRAY(struct touch) early;   /* that wait for its next block */
    struct touch last;
};

struct heap {
    struct metric *metrics[HEAP_METRICS]; /* NULL without --memory */
    struct heap_process totals;
    ARRAY(struct heap_thread) threads;
    struct block_map blocks[2]; /* those of the heap, and those of custom allocators */
    struct extents extents;
    bool has_names;

    ARRAY(struct holder) holders; /* the first is not used */
    struct map known_holders;
    struct known_holder recent_holders[RECENT_HOLDERS];
    bool is_filtered;
    uint64_t live, peaks;
    bool in_window;
    struct level highest, latest; /* that the counter has yet to show */
    int64_t counter_due;
    bool has_counter;

    struct map objects, parts, pages, grafts;
    uint64_t serials;
};

/* heap.c */

void heap_take(struct replay *replay, struct stack *writer, struct stack *current, const struct event *event,
               int64_t time);
/* A thread's records, from `at`. The one before had those `ticks`, and none is earlier than `time`. */
struct heap_cursor {
    const unsigned char *at, *end;
    uint64_t ticks, until;
    int64_t time;
};

/* The fast path: takes plain blocks and releases, up to the ticks `until`. Returns whether there were any. */
bool heap_run(struct replay *replay, struct stack *writer, struct stack *current, struct heap_cursor *given);
/* Delivers the process's samples and rows. */
void heap_finish(struct replay *replay);
/* The innermost extent that holds the address, from that layer on, or NULL. It makes one for a small block
 * that starts at most `reach` bytes before. */
struct extent *heap_extent_at(struct heap *heap, enum layer layer, uint64_t address, uint64_t reach);

/* Smaller blocks have no extents of their own. */
constexpr size_t SMALL_BLOCK = KIB;

static inline struct heap_thread *heap_thread(struct heap *heap, const struct stack *thread)
{
    if (unlikely(thread->track.index >= heap->threads.count))
        ARRAY_REACH(heap->threads, (size_t)thread->track.index + 1);
    return &heap->threads.items[thread->track.index];
}

/* holders.c */

void holders_start(struct heap *heap);
uint32_t holder_of(struct replay *replay, struct stack *writer, struct stack *current, uint64_t node,
                   int64_t time);
/* Adds to what the holder has, modulo 2^64. */
void holder_change(struct replay *replay, uint32_t index, uint64_t bytes, int64_t time);
void holders_finish(struct replay *replay);
/* Delivers a sum of `records` records. */
void heap_deliver(struct replay *replay, enum heap_metric which, struct sample sample,
                  const struct stack *thread, uint64_t records);

/* objects.c */

void objects_start(struct heap *heap);
/* Makes the extent count as a data object, unless it does. `name` is NULL for a block. */
void objects_admit(struct replay *replay, struct extent *extent, const struct text *name);
void objects_touch(struct replay *replay, struct stack *writer, struct stack *current,
                   const struct event *event, int64_t time);
/* Places the thread's early touches. */
void objects_settle(struct replay *replay, struct heap_thread *thread);
/* The call of a data sample, below its object. */
uint32_t objects_place(struct replay *replay, const struct event *event, uint32_t call);
/* Adds the process's row, and theirs after it. */
void objects_finish(struct replay *replay);
