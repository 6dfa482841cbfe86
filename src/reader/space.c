#include "reader/space.h"

#include "base/hash.h"
#include "format/record.h"
#include "os/process.h"
#include "reader/perf_map.h"

/* The place of the first mapping that ends after `address`. */
static size_t place_of(const struct space *space, uint64_t address)
{
    return LOWER_BOUND(i, space->mappings.count, space->mappings.items[i].end <= address);
}

static struct origin *origin_of(const struct space *space, const struct event *event, int64_t time)
{
    struct recording *recording = space->index->recording;
    struct pool *pool = &recording->pool;
    struct origin_key key = {pool_intern(pool, event->data),
                             hash_bytes(event->more.data, event->more.length, 0), ORIGIN_CODE};
    struct origin *origin = symbols_origin(symbols_of(recording), key);
    *(text_equal(event->data, TEXT("[vdso]")) ? &origin->image : &origin->build_id) =
        *pool_intern(pool, event->more);
    if (!origin->wall_ns)
        origin->wall_ns = recording->start.wall_ns + (uint64_t)time;
    return origin;
}

void space_map(struct space *space, const struct event *event, int64_t time)
{
    uint64_t start = event->address, end = start + event->size;
    if (end <= start)
        return;
    size_t first = place_of(space, start), next = first, count = space->mappings.count;
    while (next < count && space->mappings.items[next].start < end)
        next++;
    struct mapping *items = ARRAY_REACH(space->mappings, count + 1);
    memmove(items + first + 1, items + next, (count - next) * sizeof *items);
    items[first] = (struct mapping){start, end, event->value, time, origin_of(space, event, time)};
    space->mappings.count = count + 1 - (next - first);
}

const struct mapping *space_find(const struct space *space, uint64_t address)
{
    size_t place = place_of(space, address);
    return place < space->mappings.count && space->mappings.items[place].start <= address
               ? &space->mappings.items[place]
               : nullptr;
}

static struct origin *perf_map_of(const struct index *index)
{
    const struct process_header *header = &index->header;
    struct recording *recording = index->recording;
    struct origin_key key = {pool_format(&recording->pool, PERF_MAP_PATH, header->pid), header->start.wall_ns,
                             ORIGIN_PERF_MAP};
    struct origin *origin = symbols_origin(symbols_of(recording), key);
    origin->wall_ns = header->start.boot == system_boot() ? recording->start.wall_ns : 0;
    origin->parent_pid = header->flags & PROCESS_FORKED ? header->parent_pid : 0;
    return origin;
}

const struct site *space_site(struct space *space, const struct mapping *mapping, uint64_t address)
{
    if (!mapping && !space->perf_map)
        space->perf_map = perf_map_of(space->index);
    return symbols_site(space->index->recording->symbols, mapping ? mapping->origin : space->perf_map,
                        mapping ? address - mapping->bias : address, nullptr, 0);
}

const struct site *space_variable(struct space *space, uint64_t address)
{
    const struct mapping *mapping = space_find(space, address);
    if (!mapping)
        return nullptr;
    struct symbols *symbols = space->index->recording->symbols;
    const struct origin *code = mapping->origin;
    struct origin *data =
        symbols_origin(symbols, (struct origin_key){code->key.path, code->key.build, ORIGIN_DATA});
    data->build_id = code->build_id;
    data->image = code->image;
    data->wall_ns = code->wall_ns;
    return symbols_site(symbols, data, address - mapping->bias, nullptr, 0);
}

bool next_address(struct text *data, uint64_t *address)
{
    if (!data->length)
        return false;
    const unsigned char *at = (const unsigned char *)data->data;
    uint64_t zigzag;
    size_t size = (size_t)(varint_get(at, &zigzag) - at);
    if (size > data->length)
        return false;
    *data = (struct text){data->data + size, data->length - size};
    *address += zigzag >> 1 ^ -(zigzag & 1);
    return true;
}
