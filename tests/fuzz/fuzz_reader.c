/* Feeds libFuzzer's input to the reader as a process's file, through a report and an export. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "analysis/summary.h"
#include "base/hash.h"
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

static void read_as_report(const char *folder, const struct filter *filter)
{
    struct recording recording;
    struct summary summary;
    if (recording_open(&recording, folder)) {
        summary_start(&summary, &recording, filter, true);
        summary_read(&summary, 0, recording.files.count);
        summary_finish(&summary);
        summary_free(&summary);
    }
    recording_close(&recording);
}

/* One format for each input, since some take far longer to set up than to write. */
static void read_as_export(const char *folder, const struct filter *filter, size_t choice)
{
    struct recording recording;
    struct output output;
    size_t count = 1;
    while (formats[count].name)
        count++;
    if (recording_open(&recording, folder) && output_open(&output, "/dev/null")) {
        formats[choice % count].write(&recording, filter, &output);
        output_close(&output, true);
    }
    recording_close(&recording);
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

    struct filter narrow = {1000, 400000, .threads = "*a*", .domains = "!x", .task = "*e*"};
    struct filter longer = {INT64_MIN, INT64_MAX, .min_duration = 300};
    struct filter filter = size % 2 ? narrow : size % 16 == 8 ? longer : NO_FILTER;
    read_as_export(folder, &filter, hash_bytes(data, size, 0));
    filter.split_by = size % 2 ? "shape" : nullptr;
    read_as_report(folder, &filter);
    return 0;
}
