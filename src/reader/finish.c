/* A process that was killed, or whose threads outlived its exit handlers, could not tidy its own file. */
#include "reader/finish.h"

#include <errno.h>
#include <unistd.h>

#include "os/file.h"
#include "os/process.h"
#include "reader/index.h"
#include "reader/keep.h"
#include "run/run.h"

/* Nobody counted the tasks of such a chunk, so it is marked as one that has to be read. */
static void seal_chunks(struct index *index)
{
    unsigned char *buffer = nullptr;
    ARRAY_EACH (located, index->chunks) {
        struct chunk *chunk = header_of(located);
        if (chunk->seal || index_read(index, located, &buffer) != chunk->used)
            continue;
        chunk->flags = CHUNK_UNCOUNTED;
        chunk->checksum = chunk_checksum(buffer, chunk->used);
        chunk->seal = chunk_seal(chunk);
        file_write_at(index->descriptor, chunk, sizeof *chunk, located->offset);
    }
    free(buffer);
}

static void finish_file(struct index *index)
{
    struct process_header *header = &index->header;
    const size_t changed = offsetof(struct process_header, seal);
    seal_chunks(index);
    header->end = MAX(index->data_end, FIRST_CHUNK);
    header->seal = process_seal(header);
    if (file_write_at(index->descriptor, &header->seal, sizeof *header - changed, changed) &&
        ftruncate(index->descriptor, (off_t)header->end) != 0)
        index_damage(index, header->end, "it could not be trimmed");
}

uint64_t recording_finish(struct recording *recording)
{
    uint64_t size = 0, boot = system_boot();
    bool remote = !folder_is_local(recording->folder);
    ARRAY_EACH (file, recording->files) {
        struct index index;
        if (!index_open(&index, recording, *file, true))
            continue;
        /* Locks do not reach other hosts on every file system, and cutting a live file would kill its writer.
         */
        if (!index.live && !index.lockless && !index.damaged && !index.header.seal &&
            index.header.start.boot == boot)
            finish_file(&index);
        index_add_tallies(&index);
        size += index.data_end;
        /* A file server refuses a page only when it is sent, which is long after it was written. */
        if (remote && index.header.start.boot == boot && fdatasync(index.descriptor) != 0)
            say("warning: %s/%s may not have been stored whole: %s", recording->folder, *file,
                strerror(errno));
        index_close(&index);
    }
    /* The other ranks of this host count towards the limit too. */
    struct run_header *run = recording->one_rank ? run_map(recording->folder) : nullptr;
    if (run) {
        size = LOAD(run->size, RELAXED);
        run_unmap(run);
    }
    /* What left no room for events leaves none for names, and one warning is enough. */
    if (!recording_keep_names(recording, &size) && !recording->problems.stop_cause)
        say("warning: the names of functions could not be stored (%s), so reading needs the program's files",
            strerror(errno));
    return size;
}
