/* Finds the chunks of one process's file, which may be damaged or still growing. */
#pragma once

#include "reader/recording.h"

/* Which records of a chunk matter to a reader with a window, besides its nodes. */
enum chunk_use { USE_ALL, USE_SYNC_CALLS, USE_NOTHING };

struct located_chunk {
    uint64_t offset;
    enum chunk_use use; /* for the replay to set */
    alignas(8) unsigned char bytes[sizeof(struct chunk)];
};

static inline struct chunk *header_of(const struct located_chunk *located)
{
    return (struct chunk *)located->bytes;
}

/* Whether it has no records beyond those that its other flags and its counts of tasks account for. */
static inline bool chunk_is_plain(const struct chunk *chunk)
{
    return chunk->seal && !(chunk->flags & CHUNK_GENERAL);
}

struct index {
    struct recording *recording;
    const char *name;
    int descriptor;
    uint64_t size;
    bool live;     /* its process is still running */
    bool lockless; /* so `live` is a guess */
    bool damaged;  /* a message says where */
    struct process_header header;
    ARRAY(struct located_chunk) chunks; /* by thread, then by sequence */
    uint64_t data_end;
    uint64_t origin; /* the process's CLOCK_MONOTONIC at the start of the run */
};

/* Fails, with a message among the recording's problems, if the file cannot be opened. */
bool index_open(struct index *index, struct recording *recording, const char *name, bool writable);
void index_close(struct index *index);
/* Reads a chunk's records, with RECORD_SLACK zeros after them, into a buffer that is resized to fit.
 * Returns how many bytes are to be trusted. */
size_t index_read(struct index *index, const struct located_chunk *located, unsigned char **buffer);
void index_damage(struct index *index, uint64_t offset, const char *what);
/* Adds what the process lost or could not use to the recording's problems. */
void index_add_tallies(const struct index *index);
