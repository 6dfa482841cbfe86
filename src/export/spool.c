#include "export/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { BUDGET = 32 * MIB, FIRST_CAPACITY = 128 };

static void open_file(struct spool *spool)
{
    char *path = output_scratch(spool->output, "spool");
    spool->file = path ? open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    spool->has_file = spool->file >= 0;
    if (spool->has_file)
        unlink(path);
    else
        output_fail(spool->output, errno, nullptr);
    free(path);
}

static void spill(struct spool *spool)
{
    if (!spool->has_file)
        open_file(spool);
    ARRAY_EACH (stream, spool->streams) {
        if (!stream->size)
            continue;
        output_write(spool->output, spool->file, (struct text){(char *)stream->bytes, stream->size});
        *ARRAY_ADD(stream->pieces) = (struct spool_piece){spool->file_size, stream->size};
        spool->file_size += stream->size;
        free(stream->bytes);
        stream->bytes = nullptr;
        stream->size = stream->capacity = 0;
    }
    spool->held = 0;
}

void spool_make_room(struct spool *spool, uint32_t stream)
{
    struct spool_stream *to = &ARRAY_REACH(spool->streams, (size_t)stream + 1)[stream];
    if (spool->held + to->capacity > BUDGET)
        spill(spool);
    size_t more = MAX(to->capacity, FIRST_CAPACITY);
    spool->held += more;
    to->capacity += more;
    to->bytes = memory_resize(to->bytes, to->capacity, 1);
}

static bool read_piece(struct spool_reader *reader, struct spool_piece piece)
{
    reader->buffer = memory_resize(reader->buffer, piece.size + RECORD_SLACK, 1);
    reader->at = reader->buffer;
    reader->end = reader->at + piece.size;
    ssize_t got = pread(reader->spool->file, reader->buffer, piece.size, (off_t)piece.offset);
    if (got != (ssize_t)piece.size)
        output_fail(reader->spool->output, got < 0 ? errno : EIO, nullptr);
    return got == (ssize_t)piece.size;
}

/* The last piece is what is still in memory. */
bool spool_next_piece(struct spool_reader *reader)
{
    const struct spool *spool = reader->spool;
    if (spool_has(spool, reader->stream) && !spool->output->error) {
        const struct spool_stream *stream = &spool->streams.items[reader->stream];
        size_t piece = reader->next_piece++;
        if (piece < stream->pieces.count && read_piece(reader, stream->pieces.items[piece]))
            return true;
        if (piece == stream->pieces.count && stream->size) {
            reader->at = stream->bytes;
            reader->end = stream->bytes + stream->size;
            return true;
        }
    }
    free(reader->buffer);
    return false;
}

void spool_free(struct spool *spool)
{
    ARRAY_EACH (stream, spool->streams) {
        free(stream->bytes);
        free(stream->pieces.items);
    }
    free(spool->streams.items);
    if (spool->has_file)
        close(spool->file);
}
