/* A block holds one or more chunks back to back. Nothing is ever copied or overwritten: the file only grows,
 * which is what makes it safe to read while it is written and after a kill at any instruction. */
#include "store/chunks.h"

#include "os/clock.h"
#include "os/pages.h"
#include "recorder/guest.h"
#include "store/store.h"

constexpr size_t LARGEST_BLOCK = 1 * MIB;
/* Threads share this evenly. Past twice as much, as when many have started since, new blocks are small. */
constexpr size_t BLOCK_BUDGET = 8 * MIB;
constexpr size_t SMALL_BLOCK = 8 * KIB;

static bool uses_counter;
static struct clock_pair origin;

bool chunks_use_counter(void)
{
    return uses_counter;
}

uint64_t chunks_clock(void)
{
    return uses_counter ? clock_counter() : clock_monotonic();
}

static struct clock_pair read_pair(void)
{
    struct clock_pair pair;
    if (uses_counter)
        clock_read_both(&pair.ticks, &pair.ns);
    else
        pair.ticks = pair.ns = clock_monotonic();
    return pair;
}

struct clock_pair chunks_start(void)
{
    if (!origin.ns) /* a forked child keeps the clock, since the program may hold its timestamps */
        uses_counter = clock_counter_is_trusted();
    return origin = read_pair();
}

/* A record is never further from the last pair than that is from the first, nor more than about a second. So
 * even a killed process has true times. */
static void schedule_pair(struct clock_pair pair)
{
    uint64_t wait = pair.ticks - origin.ticks, seconds = (pair.ns - origin.ns) / SECOND;
    STORE(lane_pair_due, pair.ticks + MAX(wait / MAX(seconds, 1), 1000), RELAXED);
}

static void seal(struct lane *lane, uint32_t flags)
{
    bool abandoned =
        LOAD(lane->busy, ACQUIRE); /* pairs with the last append, perhaps of a thread that is gone */
    struct chunk *chunk = lane->chunk;
    if (!chunk)
        return;
    /* A lane that was abandoned in mid-record may not have noted that record. */
    chunk->flags |= flags | lane->flags | (abandoned ? CHUNK_UNCOUNTED : 0);
    if (!chunk->seal) {
        chunk->closed = (uint32_t)-lane->lowest;
        chunk->opened = (uint32_t)(lane->depth - lane->lowest);
        chunk->last = lane->time;
        chunk->checksum = chunk_checksum(chunk->records, chunk->used);
    }
    STORE(chunk->seal, chunk_seal(chunk), RELEASE);
    lane->limit = 0;
}

void lane_seal(struct lane *lane)
{
    seal(lane, 0);
}

static struct chunk *place_chunk(const struct block *block, size_t at, struct stream *stream, uint64_t now)
{
    struct chunk *chunk = (struct chunk *)(block->start + at);
    *chunk = (struct chunk){.thread = stream->thread,
                            .tid = stream->tid,
                            .sequence = stream->sequence++,
                            .room = (uint32_t)(block->size - at - sizeof *chunk),
                            .first = now,
                            .pair = read_pair()};
    chunk->check = chunk_check(chunk, block->offset + at);
    STORE(chunk->magic, CHUNK_MAGIC, RELEASE); /* readers take the header as whole from here on */
    schedule_pair(chunk->pair);
    return chunk;
}

static size_t power_below(uint64_t size)
{
    return 1ULL << (63 - __builtin_clzll(size | 1));
}

/* Blocks grow with what the thread has written, so the unused end of its last one stays a small share. */
static size_t block_size(const struct stream *stream, const struct lane *lane)
{
    if (stream->main_lane && lane != stream->main_lane)
        return page_size();
    size_t share = MAX(power_below(BLOCK_BUDGET / MAX(threads_all()->count, 1)), SMALL_BLOCK);
    size_t size = MIN(MIN(LARGEST_BLOCK, share), power_below(stream->taken / 4));
    return store_mapped() + size > 2 * BLOCK_BUDGET ? MIN(size, SMALL_BLOCK) : size;
}

bool lane_renew(struct lane *lane, struct stream *stream, const struct event *event, uint64_t now)
{
    struct block *block = &lane->block;
    size_t need = sizeof(struct chunk) + RECORD_ROOM + event->data.length + event->more.length + 1, at = 0;
    if (lane->chunk)
        at = round_up((size_t)(lane->chunk->records + lane->chunk->used - block->start), CHUNK_ALIGNMENT);

    bool fits = at + need <= block->size;
    if (!fits) {
        seal(lane, 0);
        store_release(block);
        lane->chunk = nullptr;
        if (!store_block(need, block_size(stream, lane), block))
            return false;
        stream->taken += block->size;
        at = 0;
    }
    struct chunk *chunk = place_chunk(block, at, stream, now);
    if (at == 0)
        store_publish(block);
    seal(lane, CHUNK_FOLLOWED);
    /* Not from the chunk's `room`, which a truncation of the file may have zeroed. */
    size_t limit = block->size - at - sizeof *chunk - RECORD_ROOM;
    *lane = (struct lane){.limit = limit, .time = now, .chunk = chunk, .block = *block, .next = lane->next};
    return true;
}
