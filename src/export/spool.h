/* Numbered streams of small records, written side by side and read one after the other, for the formats that
 * cannot take things in the reader's order. Past a fixed budget they go to a scratch file. */
#pragma once

#include "format/record.h"
#include "host/output.h"

struct spooled {
    int64_t time;
    uint64_t what, value;
};

struct spool_piece {
    uint64_t offset, size;
};

struct spool_stream {
    unsigned char *bytes;
    size_t size, capacity;
    int64_t time; /* of the last record */
    ARRAY(struct spool_piece) pieces;
};

/* Zero but for its output, it is empty. */
struct spool {
    struct output *output;
    ARRAY(struct spool_stream) streams;
    size_t held;
    bool has_file;
    int file;
    uint64_t file_size;
};

struct spool_reader {
    struct spool *spool;
    uint32_t stream;
    size_t next_piece;
    unsigned char *buffer;
    const unsigned char *at, *end;
    struct spooled record;
};

enum { SPOOLED_ROOM = 3 * VARINT_ROOM + RECORD_SLACK };

void spool_free(struct spool *spool);
void spool_make_room(struct spool *spool, uint32_t stream);
bool spool_next_piece(struct spool_reader *reader);

static inline bool spool_has(const struct spool *spool, uint32_t stream)
{
    return stream < spool->streams.count &&
           (spool->streams.items[stream].size || spool->streams.items[stream].pieces.count);
}

static ALWAYS_INLINE void spool_add(struct spool *spool, uint32_t stream, struct spooled record)
{
    if (unlikely(stream >= spool->streams.count ||
                 spool->streams.items[stream].size + SPOOLED_ROOM > spool->streams.items[stream].capacity))
        spool_make_room(spool, stream);
    struct spool_stream *to = &spool->streams.items[stream];
    unsigned char *at = varint_put(to->bytes + to->size, (uint64_t)record.time - (uint64_t)to->time);
    to->size = (size_t)(varint_put(varint_put(at, record.what), record.value) - to->bytes);
    to->time = record.time;
}

/* Start with the reader's first two members, and go on until it returns NULL. That comes early if the output
 * has failed. */
static ALWAYS_INLINE const struct spooled *spool_next(struct spool_reader *reader)
{
    uint64_t step;
    if (unlikely(reader->at == reader->end) && !spool_next_piece(reader))
        return nullptr;
    reader->at =
        varint_get(varint_get(varint_get(reader->at, &step), &reader->record.what), &reader->record.value);
    reader->record.time = (int64_t)((uint64_t)reader->record.time + step);
    return &reader->record;
}
