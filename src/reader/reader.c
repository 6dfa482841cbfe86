#include "host/progress.h"
#include "reader/replay.h"

static void read_process(struct replay *replay, const struct file_facts *facts)
{
    const struct visitor *visitor = replay->visitor;
    const struct process_header *header = &replay->index.header;
    struct pool *pool = &replay->recording->pool;
    replay->process = (struct process){
        header->pid,        header->rank,     pool_intern(pool, text_of(header->host)), &no_text, &no_text,
        replay->index.live, facts->unique_pid};
    replay->code = (struct code_map){.pool = pool};
    index_add_tallies(&replay->index);
    timeline_build(&replay->timeline, &replay->index);
    names_load(replay);
    if (visitor->process_begin)
        visitor->process_begin(visitor->context, &replay->process);

    entries_start(replay);
    calls_start(replay);
    merge_threads(replay);
    calls_finish(replay);
    entries_finish(replay);
    ARRAY_EACH (range, replay->code.ranges)
        if (visitor->code)
            visitor->code(visitor->context, &replay->process, *range);

    code_free(&replay->code);
    FREE_ALL(replay->timeline.segments.items, replay->strings.items, replay->tracepoints.items,
             replay->domains.items, replay->stacks.items);
    pool_clear(&replay->scratch);
}

static bool is_wanted(uint32_t pid, int32_t rank, const struct filter *filter)
{
    return list_has(filter->pids, pid, nullptr) && list_has(filter->ranks, rank, nullptr);
}

bool file_is_wanted(const struct file_facts *facts, const struct filter *filter)
{
    return !facts->sound || is_wanted(facts->pid, facts->rank, filter);
}

uint64_t recording_size(const struct recording *recording, const struct filter *filter)
{
    uint64_t size = 0;
    ARRAY_EACH (facts, recording->facts)
        size += file_is_wanted(facts, filter) ? facts->size : 0;
    return size;
}

bool recording_read_files(struct recording *recording, const struct filter *filter,
                          const struct visitor *visitor, size_t first, size_t end)
{
    bool all = true;
    sampling_of(recording);
    for (size_t i = first; i < end; i++) {
        const struct file_facts *facts = &recording->facts.items[i];
        if (!file_is_wanted(facts, filter))
            continue;
        struct replay replay = {recording, filter, visitor, visitor->attributes || filter->split_by,
                                .last_time = -TIME_LIMIT};
        if (!index_open(&replay.index, recording, recording->files.items[i], false)) {
            all &= replay.index.descriptor >= 0 || !facts->sound;
            continue;
        }
        replay.index.origin = facts->sound ? facts->origin : replay.index.origin;
        if (is_wanted(replay.index.header.pid, replay.index.header.rank, filter))
            read_process(&replay, facts);
        index_close(&replay.index);
    }
    return all;
}

void recording_conclude(struct recording *recording)
{
    sampling_settle(recording->sampling);
    if (recording->symbols)
        symbols_resolve(recording->symbols, ALL_ORIGINS, nullptr, nullptr);
}

void recording_read(struct recording *recording, const struct filter *filter, const struct visitor *visitor)
{
    progress_begin(recording_size(recording, filter));
    recording_read_files(recording, filter, visitor, 0, recording->files.count);
    progress_end();
    recording_conclude(recording);
}
