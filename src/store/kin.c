#include "store/kin.h"

#include <stdio.h>

#include "run/run.h"

void kin_file_name(char name[FILE_NAME_SIZE], const struct process_header *own, uint32_t pid, unsigned image)
{
    snprintf(name, FILE_NAME_SIZE, "%s-%u-%u" PROCESS_SUFFIX, own->host, pid, image);
}

/* Containers may have one host name, and hand out the same pid in the same tick. */
static bool is_image_of(const struct process_header *header, uint64_t identity, int32_t rank)
{
    return header->identity == identity && (header->rank < 0 || header->rank == rank);
}

struct process_header *kin_pause_owner(const char *folder, const struct process_header *own,
                                       struct ancestor ancestor, char owner[FILE_NAME_SIZE])
{
    char name[FILE_NAME_SIZE];
    bool found = false;
    for (unsigned image = 0;; image++) {
        kin_file_name(name, own, ancestor.pid, image);
        struct process_header *header = process_header_map(folder, name);
        if (!header)
            return found ? process_header_map(folder, owner) : nullptr;
        if (is_image_of(header, ancestor.identity, own->rank) && header->pause_owner[0] &&
            (header->connected || strncmp(header->pause_owner, name, sizeof name) != 0)) {
            snprintf(owner, FILE_NAME_SIZE, "%.*s", FILE_NAME_SIZE - 1, header->pause_owner);
            found = !strchr(owner, '/');
        }
        process_header_unmap(header);
    }
}

uint64_t kin_cpu_counted(const char *folder, const struct process_header *own, unsigned image)
{
    char name[FILE_NAME_SIZE];
    kin_file_name(name, own, own->pid, image);
    struct process_header *earlier = process_header_map(folder, name);
    if (!earlier)
        return 0;
    uint64_t counted = is_image_of(earlier, own->identity, own->rank) ? earlier->cpu_counted : 0;
    process_header_unmap(earlier);
    return counted;
}
