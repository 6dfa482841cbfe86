#include "reader/replay.h"

static void read_process(struct replay *replay)
{
    const struct visitor *visitor = replay->visitor;
    const struct process_header *header = &replay->index.header;
    struct pool *pool = &replay->recording->pool;
    replay->process = (struct process){header->pid, header->rank, pool_intern(pool, text_of(header->host)),
                                       &no_text,    &no_text,     replay->index.live};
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
    free(replay->timeline.segments.items);
    free(replay->strings.items);
    free(replay->domains.items);
    free(replay->stacks.items);
    pool_clear(&replay->scratch);
}

void recording_read(struct recording *recording, const struct filter *filter, const struct visitor *visitor)
{
    sampling_of(recording);
    ARRAY_EACH (file, recording->files) {
        struct replay replay = {recording, filter, visitor, visitor->attributes || filter->split_by,
                                .last_time = -TIME_LIMIT};
        if (!index_open(&replay.index, recording, *file, false))
            continue;
        if (list_has(filter->pids, replay.index.header.pid, NULL) &&
            list_has(filter->ranks, replay.index.header.rank, NULL))
            read_process(&replay);
        index_close(&replay.index);
    }
    if (recording->symbols)
        symbols_resolve(recording->symbols, ALL_ORIGINS, NULL, NULL);
}
