#include "reader/index.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/record.h"
#include "host/progress.h"
#include "os/process.h"

void index_damage(struct index *index, uint64_t offset, const char *what)
{
    index->damaged = index->recording->problems.damaged = true;
    recording_problem(index->recording, "%s is damaged at offset %lu: %s", index->name, offset, what);
}

/* Zero-fills what it cannot read. */
static size_t read_at(const struct index *index, void *data, size_t size, uint64_t offset)
{
    size_t done = 0;
    for (ssize_t got; done < size && (got = pread(index->descriptor, (char *)data + done, size - done,
                                                  (off_t)(offset + done))) > 0;)
        done += (size_t)got;
    memset((char *)data + done, 0, size - done);
    return done;
}

static bool is_chunk(const struct chunk *chunk, uint64_t offset)
{
    return chunk->magic == CHUNK_MAGIC && chunk->check == chunk_check(chunk, offset);
}

static bool is_sound(const struct chunk *chunk)
{
    return chunk->used <= chunk->room && (!chunk->seal || chunk->seal == chunk_seal(chunk));
}

static bool read_chunk(const struct index *index, uint64_t offset, struct located_chunk *located)
{
    *located = (struct located_chunk){.offset = offset};
    /* A writer may be changing the header under the copy. */
    for (int tries = index->live ? 8 : 1; tries; tries--) {
        if (read_at(index, located->bytes, sizeof located->bytes, offset) < sizeof located->bytes ||
            !is_chunk(header_of(located), offset))
            return false;
        if (is_sound(header_of(located)))
            break;
    }
    return true;
}

/* The offset of the next chunk after damage, or the file's size. Holes are skipped unread. */
static uint64_t search(const struct index *index, uint64_t offset)
{
    unsigned char block[16 * KIB];
    for (off_t data; (data = lseek(index->descriptor, (off_t)offset, SEEK_DATA)) >= 0;
         offset += sizeof block) {
        offset = round_up((uint64_t)data, CHUNK_ALIGNMENT);
        size_t size = read_at(index, block, sizeof block, offset);
        struct located_chunk found;
        for (size_t at = 0; at < size; at += CHUNK_ALIGNMENT)
            if ((uint32_t)load_word(block + at) == CHUNK_MAGIC && read_chunk(index, offset + at, &found))
                return offset + at;
    }
    return index->size;
}

static bool is_blank(const struct located_chunk *located)
{
    return !header_of(located)->magic;
}

/* The rest of the header's page stays blank if the command line, which comes first, is too long for it. */
static uint64_t first_chunk(const struct index *index)
{
    struct located_chunk located;
    const struct chunk *chunk = header_of(&located);
    if (!index->header.end || read_chunk(index, FIRST_CHUNK, &located) || !is_blank(&located))
        return FIRST_CHUNK;
    uint64_t next = search(index, FIRST_CHUNK);
    bool is_first = read_chunk(index, next, &located) && chunk->thread == NAMES_THREAD && !chunk->sequence;
    return is_first ? next : FIRST_CHUNK;
}

/* Adds the chunks. A walk of a live file stops at `limit`. */
static void walk(struct index *index, uint64_t limit, bool names_only)
{
    uint64_t offset = first_chunk(index), block_end = 0;
    bool expected = true;
    while (offset < index->size && offset < limit) {
        struct located_chunk located;
        const struct chunk *chunk = header_of(&located);
        if (!read_chunk(index, offset, &located)) {
            if (!expected && offset < block_end) {
                offset = block_end; /* the rest of the block is unused */
                expected = true;
            } else if (is_blank(&located) && (offset >= index->header.end || index->live)) {
                break;
            } else {
                index_damage(index, offset, "no chunk starts here");
                offset = search(index, offset + CHUNK_ALIGNMENT);
            }
            continue;
        }
        uint64_t records = offset + sizeof *chunk;
        block_end = records + chunk->room;
        if (!is_sound(chunk)) {
            index_damage(index, offset, "a chunk's header is wrong");
            offset = search(index, records);
            continue;
        }
        if (!names_only || chunk->thread == NAMES_THREAD)
            *ARRAY_ADD(index->chunks) = located;
        index->data_end = records + chunk->used;
        offset = round_up(index->data_end, CHUNK_ALIGNMENT);
        expected = offset >= block_end || (chunk->seal && chunk->flags & CHUNK_FOLLOWED);
    }
}

static void refresh_size(struct index *index)
{
    struct stat status;
    index->size =
        fstat(index->descriptor, &status) == 0 && S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
}

/* While we walked, threads went on. Their chunks that were open must be read again, or a later chunk would
 * follow a gap. The names come last, since records only ever use names that were written before them. */
static void catch_up(struct index *index)
{
    size_t kept = 0;
    ARRAY_EACH (located, index->chunks) {
        struct located_chunk now;
        if (!header_of(located)->seal && read_chunk(index, located->offset, &now) &&
            is_sound(header_of(&now)))
            *located = now;
        if (header_of(located)->thread != NAMES_THREAD)
            index->chunks.items[kept++] = *located;
    }
    index->chunks.count = kept;
    read_at(index, &index->header, sizeof index->header, 0);
    refresh_size(index);
    walk(index, MAX(index->header.end, FIRST_CHUNK + 1), true);
}

static int compare_chunks(const void *left, const void *right)
{
    const struct chunk *a = header_of(left), *b = header_of(right);
    return a->thread != b->thread ? ORDER(a->thread, b->thread) : ORDER(a->sequence, b->sequence);
}

static void check_header(struct index *index)
{
    struct process_header *header = &index->header;
    bool sound = header->start.check == process_check(header);
    if (!sound || memcmp(header->start.magic, PROCESS_MAGIC, 8) != 0 ||
        header->start.version != FORMAT_VERSION)
        index_damage(index, 0, "the header is wrong");
    if (!sound) {
        /* The file's name ends in -PID-N. */
        const char *dash = strrchr(index->name, '-');
        dash = dash ? memrchr(index->name, '-', (size_t)(dash - index->name)) : nullptr;
        *header = (struct process_header){.start.boot = index->recording->start.boot,
                                          .rank = -1,
                                          .end = index->size,
                                          .pid = dash ? (uint32_t)strtoul(dash + 1, nullptr, 10) : 0};
    } else if (header->seal && header->seal != process_seal(header)) {
        index_damage(index, offsetof(struct process_header, seal), "the counts of lost events are wrong");
        memset(header->tallies, 0, sizeof header->tallies);
        header->end = index->size;
        header->cause = 0;
    }
    header->host[sizeof header->host - 1] = 0;
    if (index->size < MAX(header->end, FIRST_CHUNK) && !index->live)
        index_damage(index, index->size, "the file is cut short");
}

/* The writer holds the lock. Ours goes at once, in case the file is so new that it has yet to. Some cluster
 * file systems have no locks, and then the process itself is looked for. */
static bool is_live(struct index *index)
{
    if (flock(index->descriptor, LOCK_SH | LOCK_NB) == 0)
        return flock(index->descriptor, LOCK_UN), false;
    if (errno == EWOULDBLOCK)
        return true;
    const struct process_header *header = &index->header;
    index->lockless = true;
    read_at(index, &index->header, sizeof index->header, 0);
    return !header->seal && header->start.boot == system_boot() && (pid_t)header->pid > 0 &&
           kill((pid_t)header->pid, 0) == 0;
}

bool index_open(struct index *index, struct recording *recording, const char *name, bool writable)
{
    *index = (struct index){.recording = recording, .name = name};
    char *path = format_string("%s/%s", recording->folder, name);
    index->descriptor = open(path, (writable ? O_RDWR : O_RDONLY) | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    free(path);
    if (index->descriptor < 0) {
        recording_problem(recording, "cannot read %s: %s", name, strerror(errno));
        recording->problems.damaged = true;
        return false;
    }
    index->live = is_live(index);
    read_at(index, &index->header, sizeof index->header, 0);
    refresh_size(index);
    if (index->size == 0 || (index->live && !index->header.end)) {
        if (!index->live)
            index_damage(index, 0, "the file is empty");
        index_close(index);
        return false;
    }
    check_header(index);
    index->origin = recording_origin(recording, &index->header.start);
    walk(index, index->live ? index->header.end : UINT64_MAX, false);
    if (index->live)
        catch_up(index);
    ARRAY_SORT(index->chunks, compare_chunks);
    return true;
}

void index_close(struct index *index)
{
    close(index->descriptor);
    free(index->chunks.items);
}

size_t index_read(struct index *index, const struct located_chunk *located, unsigned char **buffer)
{
    const struct chunk *chunk = header_of(located);
    uint64_t start = located->offset + sizeof *chunk;
    size_t size = MIN(chunk->used, index->size - MIN(index->size, start));
    *buffer = memory_resize(*buffer, size + RECORD_SLACK, 1);
    size = read_at(index, *buffer, size, start);
    memset(*buffer + size, 0, RECORD_SLACK);
    progress_advance(size);
    if (size < chunk->used) {
        index_damage(index, start + size, "the file is cut short"); /* what is left cannot be checked */
    } else if (chunk->seal && chunk->checksum != chunk_checksum(*buffer, size)) {
        index_damage(index, located->offset, "a chunk's checksum is wrong");
        return 0;
    }
    return size;
}

void index_add_tallies(const struct index *index)
{
    const struct process_header *header = &index->header;
    struct problems *problems = &index->recording->problems;
    for (size_t row = 0; row < TALLY_ROWS; row++) {
        problems->lost_events += header->tallies[row][TALLY_LOST];
        problems->lost_samples += header->tallies[row][TALLY_LOST_SAMPLES];
        problems->odd_calls += header->tallies[row][TALLY_ODD];
        problems->annotations += header->tallies[row][TALLY_ANNOTATIONS];
    }
    problems->stop_cause = header->cause ? header->cause : problems->stop_cause;
    if (header->cause)
        recording_problem(index->recording, "recording stopped early: %s", stop_cause_text(header->cause));
}
