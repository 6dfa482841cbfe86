#include "reader/names_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/hash.h"
#include "format/record.h"
#include "os/file.h"
#include "os/process.h"
#include "reader/binary.h"

#define NAMES_SUFFIX ".names"
#define NAMES_MAGIC "ittprofN"

struct block {
    char magic[8];
    uint64_t check; /* of the rest of the block */
    uint64_t run;
    uint32_t packed_size, size;
};

/* A block holds general records, with types of its own. */
enum { NAMES_STRING = 1, NAMES_ORIGIN, NAMES_SITE };

typedef ARRAY(unsigned char) byte_array;

static uint64_t block_check(const unsigned char *block, size_t packed_size)
{
    const size_t skipped = offsetof(struct block, run);
    return hash_bytes(block + skipped, sizeof(struct block) - skipped + packed_size, 0);
}

/* Reads the block at `offset` into `bytes`, if it is sound. */
static bool read_block(int descriptor, uint64_t offset, uint64_t file_size, struct block *block,
                       byte_array *bytes)
{
    if (pread(descriptor, block, sizeof *block, (off_t)offset) != sizeof *block ||
        memcmp(block->magic, NAMES_MAGIC, sizeof block->magic) != 0 ||
        offset + sizeof *block + block->packed_size > file_size)
        return false;
    size_t size = sizeof *block + block->packed_size;
    ARRAY_REACH(*bytes, size);
    return pread(descriptor, bytes->items, size, (off_t)offset) == (ssize_t)size &&
           block->check == block_check(bytes->items, block->packed_size);
}

struct loader {
    struct symbols *symbols;
    struct origin *origin;
    ARRAY(const struct text *) strings;
    ARRAY(struct frame) frames;
};

static bool load_site(struct loader *loader, const struct event *event)
{
    const unsigned char *at = (const unsigned char *)event->data.data, *end = at + event->data.length;
    for (loader->frames.count = 0; at < end;) {
        uint64_t numbers[3];
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            if ((at = varint_get(at, &numbers[i])) > end)
                return false;
        if (!loader->strings.items || MAX(numbers[0], numbers[1]) >= loader->strings.count)
            return false;
        *ARRAY_ADD(loader->frames) = (struct frame){loader->strings.items[numbers[0]],
                                                    loader->strings.items[numbers[1]], (uint32_t)numbers[2]};
    }
    size_t size = loader->frames.count * sizeof(struct frame);
    if (!size || !loader->origin)
        return false;
    symbols_site(loader->symbols, loader->origin, event->address,
                 memcpy(pool_get(&loader->symbols->recording->pool, size), loader->frames.items, size),
                 (uint32_t)loader->frames.count)
        ->size = event->size;
    return true;
}

static bool load_record(struct loader *loader, const struct event *event)
{
    if (event->type == NAMES_SITE)
        return load_site(loader, event);
    const struct text *text = pool_intern(&loader->symbols->recording->pool, event->data);
    if (event->type == NAMES_STRING)
        *ARRAY_ADD(loader->strings) = text;
    else if (event->type == NAMES_ORIGIN)
        loader->origin =
            symbols_origin(loader->symbols, (struct origin_key){text, event->serial, event->variant});
    return true;
}

static bool load_block(struct symbols *symbols, const struct block *block, const unsigned char *packed)
{
    if (block->run != symbols->recording->start.run || block->size / DEFLATE_BEST_RATIO > block->packed_size)
        return false;
    struct loader loader = {symbols};
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    unsigned char *records = memory_get((size_t)block->size + RECORD_SLACK);
    const unsigned char *at = records, *end = records + block->size;
    bool sound = inflater && libdeflate_deflate_decompress(inflater, packed, block->packed_size, records,
                                                           block->size, nullptr) == LIBDEFLATE_SUCCESS;
    struct event event;
    for (uint64_t delta; sound && at < end;)
        sound = (at = record_get(at, end, &event, &delta)) && load_record(&loader, &event);
    libdeflate_free_decompressor(inflater);
    free(loader.strings.items);
    free(loader.frames.items);
    free(records);
    return sound;
}

/* Returns where the sound blocks end. Loads them unless `symbols` is NULL. */
static uint64_t walk_blocks(int descriptor, uint64_t file_size, struct symbols *symbols)
{
    byte_array bytes = {};
    uint64_t offset = 0;
    for (struct block block; read_block(descriptor, offset, file_size, &block, &bytes) &&
                             (!symbols || load_block(symbols, &block, bytes.items + sizeof block));)
        offset += sizeof block + block.packed_size;
    free(bytes.items);
    return offset;
}

static void load_file(struct symbols *symbols, const char *name)
{
    struct recording *recording = symbols->recording;
    struct stat status;
    char *path = format_string("%s/%s", recording->folder, name);
    int descriptor = open_regular(path, O_RDONLY | O_NOFOLLOW, &status);
    if (descriptor < 0) {
        recording_problem(recording, "cannot read %s: %s", name, strerror(errno));
    } else {
        bool growing = flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
        fstat(descriptor, &status);
        uint64_t end = walk_blocks(descriptor, (uint64_t)status.st_size, symbols);
        if (end < (uint64_t)status.st_size && !growing)
            recording_problem(recording, "%s is damaged at offset %lu: names come from this machine's files",
                              name, end);
        close(descriptor);
    }
    free(path);
}

/* The caller frees it. */
static char *own_name(void)
{
    return format_string("%016lx" NAMES_SUFFIX, system_boot());
}

static int is_names_file(const struct dirent *entry)
{
    const char *suffix = strrchr(entry->d_name, '.');
    return suffix && strcmp(suffix, NAMES_SUFFIX) == 0;
}

/* In one order, since the first name of an address counts. */
void names_files_load(struct symbols *symbols)
{
    if (symbols->recording->one_rank) {
        char *name = own_name();
        load_file(symbols, name);
        free(name);
        return;
    }
    struct dirent **entries = nullptr;
    for (int count = scandir(symbols->recording->folder, &entries, is_names_file, alphasort), i = 0;
         i < count; i++) {
        load_file(symbols, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
}

int names_file_lock(const struct recording *recording)
{
    struct stat status;
    char *name = own_name(), *path = format_string("%s/%s", recording->folder, name);
    int descriptor = open_regular(path, O_RDWR | O_CREAT | O_NOFOLLOW, &status);
    free(path);
    free(name);
    if (descriptor >= 0 && (status.st_uid != geteuid() || status.st_nlink != 1)) {
        close(descriptor);
        return errno = EPERM, -1;
    }
    /* Where there are no locks, a collision costs stored names and is found by the blocks' checks. */
    while (descriptor >= 0 && flock(descriptor, LOCK_EX) != 0 && errno == EINTR)
        continue;
    return descriptor;
}

struct writer {
    byte_array records, frames;
    struct map strings;
};

struct known_string {
    const struct text *key;
    uint64_t id_plus_one;
};

static void put_record(struct writer *writer, const struct event *event)
{
    size_t used = writer->records.count;
    ARRAY_REACH(writer->records, used + RECORD_ROOM + event->data.length);
    writer->records.count = used + record_put_general(writer->records.items + used, event, 0, false);
}

static uint64_t string_id(struct writer *writer, const struct text *text)
{
    struct known_string *known = map_get(&writer->strings, &text);
    if (!known->id_plus_one) {
        known->id_plus_one = writer->strings.count;
        put_record(writer, &(struct event){NAMES_STRING, .data = *text});
    }
    return known->id_plus_one - 1;
}

static void put_origin(void *context, const struct origin *origin)
{
    struct writer *writer = context;
    put_record(writer, &(struct event){NAMES_ORIGIN, .data = *origin->key.path, .serial = origin->key.build,
                                       .variant = origin->key.kind});
    ARRAY_EACH (wanted, origin->wanted) {
        const struct site *site = wanted->site;
        unsigned char *start = ARRAY_REACH(writer->frames, (size_t)3 * VARINT_ROOM * site->frame_count),
                      *at = start;
        for (const struct frame *frame = site->frames; frame < site->frames + site->frame_count; frame++) {
            at = varint_put(at, string_id(writer, frame->function));
            at = varint_put(varint_put(at, string_id(writer, frame->file)), frame->line);
        }
        put_record(writer, &(struct event){NAMES_SITE, .address = wanted->address, .size = site->size,
                                           .data = {(const char *)start, (size_t)(at - start)}});
    }
}

/* Names obey the limits that events do. `others` is the size of the recording's other files. */
static bool has_room(const struct recording *recording, uint64_t others, uint64_t end, size_t size)
{
    uint64_t allowed;
    if (disk_allowance(recording->folder, &allowed) && round_up(size, 4 * KIB) > allowed)
        return errno = ENOSPC, false;
    if (end + size > file_size_limit() ||
        (recording->max_size && others + sizeof(struct run_header) + end + size > recording->max_size))
        return errno = EFBIG, false;
    return true;
}

/* Takes the place of a block that a killed `record` left unfinished. */
static bool append_block(int descriptor, const struct recording *recording, const byte_array *records,
                         uint64_t *total)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    uint64_t end = walk_blocks(descriptor, (uint64_t)status.st_size, nullptr);
    struct libdeflate_compressor *deflater = records->count < GIB ? libdeflate_alloc_compressor(1) : nullptr;
    if (!deflater)
        return errno = ENOMEM, false;
    struct block block = {.run = recording->start.run, .size = (uint32_t)records->count};
    size_t room = libdeflate_deflate_compress_bound(deflater, records->count);
    unsigned char *bytes = memory_get(sizeof block + room);
    block.packed_size = (uint32_t)libdeflate_deflate_compress(deflater, records->items, records->count,
                                                              bytes + sizeof block, room);
    libdeflate_free_compressor(deflater);
    memcpy(block.magic, NAMES_MAGIC, sizeof block.magic);
    block.check = block_check(memcpy(bytes, &block, sizeof block), block.packed_size);
    memcpy(bytes, &block, sizeof block);

    size_t size = sizeof block + block.packed_size;
    bool written =
        has_room(recording, *total, end, size) && file_write_at(descriptor, bytes, size, end) == size;
    free(bytes);
    end += written ? size : 0;
    *total += end;
    return ftruncate(descriptor, (off_t)end) == 0 && written;
}

bool names_file_add(int descriptor, struct symbols *symbols, uint64_t *size)
{
    struct writer writer = {.strings = MAP_OF(struct known_string)};
    symbols_resolve(symbols, ALL_ORIGINS, put_origin, &writer);
    bool stored =
        !writer.records.count || append_block(descriptor, symbols->recording, &writer.records, size);
    free(writer.records.items);
    free(writer.frames.items);
    map_clear(&writer.strings);
    return stored;
}
