/* Finds the addresses that a recording needs names for, without replaying its tasks. */
#include "reader/keep.h"

#include <errno.h>
#include <unistd.h>

#include "format/heap.h"
#include "format/record.h"
#include "os/process.h"
#include "reader/names_file.h"
#include "reader/space.h"
#include "reader/timeline.h"

/* A copy of a record that says where code is. */
struct finding {
    uint64_t ticks;
    size_t order, size;
    const unsigned char *bytes;
};

struct scan {
    struct index index;
    struct pool pool;
    unsigned char *buffer;
    ARRAY(struct finding) findings;
};

static bool is_of_variable(const struct event *event)
{
    return (event->type == REC_TOUCH || event->type == REC_DATA_SAMPLE) && event->variant & DATA_STATIC;
}

static bool tells_of_code(uint8_t type, const unsigned char *at, const unsigned char *end)
{
    struct event event;
    if (type == REC_TOUCH || type == REC_DATA_SAMPLE)
        return record_get(at, end, &event, &(uint64_t){0}) && is_of_variable(&event);
    return type == REC_MAPPING || type == REC_NODES || type == REC_FUNCTION;
}

static void scan_chunk(struct scan *scan, const struct located_chunk *located)
{
    size_t size = index_read(&scan->index, located, &scan->buffer);
    uint64_t ticks = header_of(located)->first;
    struct glance glance;
    for (const unsigned char *at = scan->buffer, *end = at + size, *next;
         at < end && (next = record_pass(at, end, &glance)); at = next) {
        ticks += glance.delta;
        if (!tells_of_code(glance.type, at, end))
            continue;
        size_t length = (size_t)(next - at);
        struct finding found = {ticks, scan->findings.count, length,
                                memcpy(pool_get(&scan->pool, length + RECORD_SLACK), at, length)};
        *ARRAY_ADD(scan->findings) = found;
    }
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    return a->ticks != b->ticks ? ORDER(a->ticks, b->ticks) : ORDER(a->order, b->order);
}

static void want_addresses(struct scan *scan)
{
    struct space space = {&scan->index};
    struct timeline timeline;
    timeline_build(&timeline, &scan->index);
    ARRAY_SORT(scan->findings, compare_findings);
    ARRAY_EACH (found, scan->findings) {
        struct event event;
        uint64_t delta;
        record_get(found->bytes, found->bytes + found->size, &event, &delta);
        if (event.type == REC_FUNCTION)
            symbols_function(scan->index.recording->symbols, &event);
        else if (event.type == REC_MAPPING)
            space_map(&space, &event, timeline_time(&timeline, found->ticks));
        else if (is_of_variable(&event))
            space_variable(&space, event.address);
        else
            for (uint64_t address = 0; next_address(&event.data, &address);)
                space_site(&space, space_find(&space, address), address);
    }
    free(timeline.segments.items);
    free(space.mappings.items);
}

static void scan_file(struct recording *recording, const char *name)
{
    struct scan scan = {};
    if (!index_open(&scan.index, recording, name, false))
        return;
    bool ours = scan.index.header.start.boot == system_boot();
    ARRAY_EACH (located, scan.index.chunks) {
        const struct chunk *chunk = header_of(located);
        if (ours && (chunk->thread == NAMES_THREAD || !chunk_is_plain(chunk) || chunk->flags & CHUNK_NODES))
            scan_chunk(&scan, located);
    }
    if (scan.findings.count)
        want_addresses(&scan);
    free(scan.findings.items);
    free(scan.buffer);
    pool_clear(&scan.pool);
    index_close(&scan.index);
}

bool recording_keep_names(struct recording *recording, uint64_t *size)
{
    if (!recording->files.count)
        return true;
    int descriptor = names_file_lock(recording);
    if (descriptor < 0)
        return false;
    struct symbols *symbols = symbols_of(recording);
    ARRAY_EACH (file, recording->files)
        scan_file(recording, *file);
    bool stored = names_file_add(descriptor, symbols, size);
    int error = errno;
    close(descriptor);
    errno = error;
    return stored;
}
