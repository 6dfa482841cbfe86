/* Feeds libFuzzer's input to the reader as a process's file, through a report and every export. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "analysis/summary.h"
#include "export/export.h"
#include "format/layout.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Makes the checks right again, or hardly any change would get past them. */
static void repair(unsigned char *bytes, size_t size)
{
    struct process_header *header = (struct process_header *)bytes;
    if (size < FIRST_CHUNK)
        return;
    header->start.check = process_check(header);
    header->seal = 0;
    for (size_t at = FIRST_CHUNK; at + sizeof(struct chunk) <= size; at += CHUNK_ALIGNMENT) {
        struct chunk *chunk = (struct chunk *)(bytes + at);
        if (chunk->magic != CHUNK_MAGIC)
            continue;
        chunk->check = chunk_check(chunk, at);
        if (chunk->used <= size - at - sizeof *chunk)
            chunk->checksum = chunk_checksum(chunk->records, chunk->used);
        chunk->seal = chunk->seal & 1 ? chunk_seal(chunk) : 0;
    }
}

/* The last pass is the report. */
static void read_all(const char *folder, const struct filter *filter)
{
    for (const struct format *format = formats;; format++) {
        struct recording recording;
        struct output output;
        struct summary summary;
        bool opened = recording_open(&recording, folder);
        if (opened && !format->name) {
            summary_make(&summary, &recording, filter, true);
            summary_free(&summary);
        } else if (opened && output_open(&output, "/dev/null")) {
            format->write(&recording, filter, &output);
            output_close(&output, true);
        }
        recording_close(&recording);
        if (!format->name)
            return;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static char *folder, *path;
    if (!folder) {
        folder = mkdtemp(format_string("%s/fuzz-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp"));
        path = format_string("%s/host-1-0" PROCESS_SUFFIX, folder);
    }
    unsigned char *bytes = memcpy(memory_get(size), data, size);
    repair(bytes, size);
    int file = open(path, O_WRONLY | O_CREAT, 0600);
    if (write(file, bytes, size) != (ssize_t)size || ftruncate(file, (off_t)size) != 0 || close(file) != 0)
        abort();
    free(bytes);

    struct filter narrow = {
        1000, 400000, .threads = "*a*", .domains = "!x", .task = "*e*", .split_by = "shape"};
    read_all(folder, size % 2 ? &narrow : &NO_FILTER);
    return 0;
}
