/* Walks the chunks of all threads of a process at once. A thread runs until its next record concerns other
 * threads and one of them has an earlier record waiting. Only threads that are under way hold a buffer. */
#include "format/reach.h"
#include "format/record.h"
#include "reader/blocks.h"
#include "reader/tasks.h"
#include "reader/window.h"

struct cursor {
    struct located_chunk *next, *last_chunk; /* the chunks still to read, `last_chunk` included */
    uint32_t sequence;                       /* that the next should have */
    uint64_t offset;                         /* of the buffer in the file */
    unsigned char *buffer;
    const unsigned char *at, *end;
    uint64_t ticks; /* of the last record */
    int64_t time;
    const struct segment *segment; /* of the timeline, as a guess for the next record */
    struct stack *thread, *current;
    const struct located_chunk *skimmed; /* the buffer's, if only some of its records are taken */
    uint64_t last_call;                  /* the ticks of the last call that was passed over in that */
};

struct waiting {
    uint64_t ticks;
    struct cursor *cursor;
};

typedef ARRAY(struct waiting) heap;

static void sift_down(heap *queue, size_t place)
{
    struct waiting *items = queue->items, moving = items[place];
    for (size_t child; (child = 2 * place + 1) < queue->count; place = child) {
        child += child + 1 < queue->count && items[child + 1].ticks < items[child].ticks;
        if (moving.ticks <= items[child].ticks)
            break;
        items[place] = items[child];
    }
    items[place] = moving;
}

static ALWAYS_INLINE void advance(struct replay *replay, struct cursor *cursor, uint64_t ticks)
{
    int64_t time = timeline_time_near(&replay->timeline, &cursor->segment, ticks);
    cursor->ticks = ticks;
    cursor->time = MAX(cursor->time, time);
}

/* After a gap nothing says which of the open tasks have ended. */
static void lose_track(struct replay *replay, struct cursor *cursor)
{
    stack_abandon(replay, cursor->current, cursor->time);
    cursor->current->lenient = true;
    cursor->at = cursor->end;
}

/* Accounts for the records that were not taken. */
static void finish_skimming(struct replay *replay, struct cursor *cursor)
{
    const struct chunk *chunk = header_of(cursor->skimmed);
    advance(replay, cursor, cursor->skimmed->use == USE_SYNC_CALLS ? cursor->last_call : chunk->last);
    replay->last_time = MAX(replay->last_time, timeline_time(&replay->timeline, chunk->last));
    for (uint32_t i = 0; i < MIN(MIN(chunk->closed, chunk->used), replay->index.size); i++)
        stack_pop(replay, cursor->current, cursor->time, false);
    stack_hide(cursor->current, chunk->opened);
}

static bool next_chunk(struct replay *replay, struct cursor *cursor)
{
    const struct visitor *visitor = replay->visitor;
    if (cursor->skimmed)
        finish_skimming(replay, cursor);
    cursor->skimmed = nullptr;
    if (cursor->next > cursor->last_chunk || (visitor->stop && *visitor->stop))
        return false;
    const struct located_chunk *located = cursor->next++;
    const struct chunk *chunk = header_of(located);
    if (chunk->sequence != cursor->sequence) {
        if (replay->index.live) /* the missing one was placed behind us as we looked */
            return false;
        index_damage(&replay->index, located->offset, "the chunk before this one is missing");
        lose_track(replay, cursor);
    }
    cursor->sequence = chunk->sequence + 1;
    if (located->use != USE_ALL && cursor->current == cursor->thread && !cursor->thread->cuttable &&
        !window_needs(replay, cursor->thread, located, cursor->time)) {
        cursor->skimmed = located;
        cursor->last_call = chunk->first;
        if (located->use == USE_NOTHING && !(chunk->flags & CHUNK_NODES))
            return true;
    }
    size_t size = index_read(&replay->index, located, &cursor->buffer);
    cursor->offset = located->offset + sizeof *chunk;
    cursor->at = cursor->buffer;
    cursor->end = cursor->buffer + size;
    cursor->ticks = chunk->first;
    if (!size && chunk->used)
        lose_track(replay, cursor);
    return true;
}

/* The reader's fast path: plain tasks, up to the first record that is anything else. */
static ALWAYS_INLINE void run_tasks(struct replay *replay, struct cursor *cursor, bool unfiltered)
{
    const struct segment *segment = cursor->segment;
    const unsigned char *at = cursor->at, *end = cursor->end;
    struct stack *stack = cursor->thread;
    uint64_t ticks = cursor->ticks;
    int64_t time = cursor->time;
    for (struct compact record; (record = record_get_compact(at)).size && record.size <= end - at;
         at += record.size) {
        /* Other threads may yet add metadata to a task with an id. */
        if (unlikely(replay->task_ids.count) && !record.begins && stack->depth && stack_top(stack)->has_ids)
            break;
        ticks += record.delta;
        int64_t now = timeline_time_near(&replay->timeline, &segment, ticks);
        time = MAX(time, now);
        if (record.begins)
            stack_push(replay, stack, task_label(replay, record.domain, record.name), time, nullptr,
                       unfiltered);
        else
            stack_pop(replay, stack, time, unfiltered);
    }
    cursor->at = at;
    cursor->ticks = ticks;
    cursor->time = time;
    cursor->segment = segment;
}

static NOINLINE void run_plain(struct replay *replay, struct cursor *cursor)
{
    if (filter_is_set(replay->filter) || replay->filter->split_by)
        run_tasks(replay, cursor, false);
    else
        run_tasks(replay, cursor, true);
}

/* Passes over records up to the next nodes, or one that is malformed. Takes the sync calls on the way if they
 * matter, and stops at one that is later than `until`. */
static NOINLINE void skim(struct replay *replay, struct cursor *cursor, uint64_t until)
{
    const bool takes_sync = cursor->skimmed->use == USE_SYNC_CALLS;
    const unsigned char *at = cursor->at, *end = cursor->end, *next;
    uint64_t ticks = cursor->ticks, last_call = cursor->last_call;
    for (struct glance glance; at < end && (next = record_pass(at, end, &glance)) && glance.type != REC_NODES;
         at = next) {
        if (takes_sync && record_is_sync(glance.type)) {
            if (ticks + glance.delta > until)
                break;
            advance(replay, cursor, ticks + glance.delta);
            entries_take_early_sync(replay, cursor->thread, &glance, cursor->time);
        }
        ticks += glance.delta;
        last_call = record_action(glance.type) == DO_SAMPLING ? last_call : ticks;
    }
    cursor->at = at;
    cursor->ticks = ticks;
    cursor->last_call = last_call;
}

static bool run_blocks(struct replay *replay, struct cursor *cursor, uint64_t until)
{
    struct heap_cursor blocks = {cursor->at, cursor->end, cursor->ticks, until, cursor->time};
    bool ran = heap_run(replay, cursor->thread, cursor->current, &blocks);
    cursor->at = blocks.at;
    cursor->ticks = blocks.ticks;
    return ran;
}

/* Runs the thread while its records are no later than `until`. Returns false at its end, or else sets `until`
 * to the ticks of its next record. */
static bool run(struct replay *replay, struct cursor *cursor, uint64_t *until)
{
    for (;;) {
        while (cursor->at == cursor->end)
            if (!next_chunk(replay, cursor))
                return false;
        if (cursor->skimmed)
            skim(replay, cursor, *until);
        else if (*cursor->at != GENERAL_TAG && !replay->visitor->every_call &&
                 cursor->current == cursor->thread && !cursor->thread->cuttable)
            run_plain(replay, cursor);
        if (cursor->at == cursor->end || (replay->calls.heap && run_blocks(replay, cursor, *until)))
            continue;
        struct event event;
        uint64_t delta;
        const unsigned char *next = record_get(cursor->at, cursor->end, &event, &delta);
        if (!next) {
            index_damage(&replay->index, cursor->offset + (size_t)(cursor->at - cursor->buffer),
                         "a record is malformed");
            lose_track(replay, cursor);
        } else if (cursor->ticks + delta > *until) {
            *until = cursor->ticks + delta;
            return true;
        } else {
            cursor->at = next;
            int64_t last_call = cursor->time;
            advance(replay, cursor, cursor->ticks + delta);
            entries_take(replay, cursor->thread, &cursor->current, &event, cursor->time);
            /* A sample is no call: a thread may be sampled in a wait that never ends. */
            if (event_info(&event)->action == DO_SAMPLING)
                cursor->time = last_call;
        }
    }
}

/* --thread goes by a thread's last name, which has to be known before its first task. */
static void find_name(struct replay *replay, struct cursor *cursor)
{
    for (const struct located_chunk *located = cursor->next; located <= cursor->last_chunk; located++) {
        size_t size =
            chunk_is_plain(header_of(located)) ? 0 : index_read(&replay->index, located, &cursor->buffer);
        if (!size)
            continue;
        struct glance glance;
        struct event event;
        for (const unsigned char *at = cursor->buffer, *end = at + size, *next;
             at < end && (next = record_pass(at, end, &glance)); at = next)
            if (record_action(glance.type) == DO_THREAD_NAME && record_get(at, end, &event, &glance.delta))
                stack_name(replay, cursor->thread, &event);
    }
    free(cursor->buffer);
    cursor->buffer = nullptr;
}

static struct cursor *new_cursor(struct replay *replay, struct located_chunk *first,
                                 struct located_chunk *last)
{
    const struct process_header *header = &replay->index.header;
    struct cursor *cursor = pool_get(&replay->scratch, sizeof *cursor);
    *cursor = (struct cursor){first, last, .time = -TIME_LIMIT, replay->timeline.segments.items,
                              .thread = stack_new(replay, header_of(first)->tid)};
    cursor->current = cursor->thread;
    /* A child that was forked inside a task goes on to end it. */
    cursor->thread->lenient = header->flags & PROCESS_FORKED && header_of(first)->tid == header->pid;
    if (replay->filter->threads)
        find_name(replay, cursor);
    return cursor;
}

void merge_threads(struct replay *replay)
{
    heap queue = {};
    window_mark(replay);
    struct located_chunk *chunks = replay->index.chunks.items;
    for (size_t first = 0, count = replay->index.chunks.count, next; first < count; first = next) {
        for (next = first;
             next < count && header_of(&chunks[next])->thread == header_of(&chunks[first])->thread;)
            next++;
        if (header_of(&chunks[first])->thread != NAMES_THREAD)
            *ARRAY_ADD(queue) = (struct waiting){header_of(&chunks[first])->first,
                                                 new_cursor(replay, &chunks[first], &chunks[next - 1])};
    }
    for (size_t place = queue.count / 2; place--;)
        sift_down(&queue, place);

    while (queue.count) {
        struct cursor *cursor = queue.items[0].cursor;
        uint64_t until = UINT64_MAX;
        for (size_t child = 1; child <= 2 && child < queue.count; child++)
            until = MIN(until, queue.items[child].ticks);
        if (run(replay, cursor, &until)) {
            queue.items[0].ticks = until;
        } else {
            cursor->thread->last_time = cursor->time;
            replay->last_time = MAX(replay->last_time, cursor->time);
            free(cursor->buffer);
            if (!cursor->thread->depth)
                stack_free(cursor->thread);
            queue.items[0] = queue.items[--queue.count];
        }
        sift_down(&queue, 0);
    }
    free(queue.items);
}
