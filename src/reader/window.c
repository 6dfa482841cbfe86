#include "reader/window.h"

static bool has_metadata_by_id(const struct index *index)
{
    ARRAY_EACH (located, index->chunks) {
        const struct chunk *chunk = header_of(located);
        if (chunk->thread != NAMES_THREAD && (!chunk->seal || chunk->flags & CHUNK_METADATA_BY_ID))
            return true;
    }
    return false;
}

/* A chunk after the window need not be read, nor one before it whose tasks all end before it too. Nothing
 * tells whether a wait or a hold ends in time, so the sync calls of such a chunk are still taken. With --task
 * they need the tasks around them too. */
void window_mark(struct replay *replay)
{
    const struct index *index = &replay->index;
    uint32_t needed = replay->attributes && has_metadata_by_id(index) ? CHUNK_IDS : 0, thread = NAMES_THREAD;
    uint64_t ending = 0; /* open tasks that are known to end before the window */
    for (size_t left = index->chunks.count; left--;) {
        struct located_chunk *located = &index->chunks.items[left];
        const struct chunk *chunk = header_of(located);
        ending = chunk->thread == thread ? ending : 0;
        thread = chunk->thread;
        /* Its counts are bounded by its size, which is to be believed only if the file is that long. */
        bool plain =
            chunk_is_plain(chunk) && !(chunk->flags & needed) && located->offset + chunk->used < index->size;
        bool before = plain && !(chunk->flags & CHUNK_SYNC && replay->filter->task) &&
                      timeline_time(&replay->timeline, chunk->last) < replay->filter->from;
        if (before && chunk->opened <= ending)
            located->use = chunk->flags & CHUNK_SYNC ? USE_SYNC_CALLS : USE_NOTHING;
        else if (!before && plain && timeline_time(&replay->timeline, chunk->first) > replay->filter->to)
            located->use = USE_NOTHING;
        ending = before ? ending - MIN(ending, chunk->opened) + chunk->closed : 0;
    }
}

/* Whether one of the innermost `count` tasks began by the window's end. */
static bool reaches_back(const struct replay *replay, const struct stack *thread, uint64_t count)
{
    for (uint32_t place = thread->depth; place-- && count;) {
        const struct span *task = &thread->tasks[place];
        if (task->label && task->begin <= replay->filter->to)
            return true;
        count -= task->label ? 1 : MIN(count, task->serial);
    }
    return false;
}

bool window_needs(const struct replay *replay, const struct stack *thread,
                  const struct located_chunk *located, int64_t time)
{
    const struct chunk *chunk = header_of(located);
    /* Only the records tell a thread that is still waiting, and sampled, from one that has gone on. */
    if (located->use == USE_NOTHING && (chunk->flags & CHUNK_SYNC || time <= thread->pairing.last_sync) &&
        pairing_has_loose(&thread->pairing, replay->filter->to))
        return true;
    if (!replay->attributes)
        return false;
    /* Metadata may come long after the window, or long before it, for a task that is in it. */
    bool after = timeline_time(&replay->timeline, chunk->first) > replay->filter->to;
    if (chunk->flags & CHUNK_OUTER_METADATA)
        return reaches_back(replay, thread, (uint64_t)chunk->closed + 1);
    return after && reaches_back(replay, thread, chunk->closed);
}
