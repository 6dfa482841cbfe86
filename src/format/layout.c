#include "format/layout.h"

#include "base/hash.h"

/* Never zero, which stands for "not sealed". */
static uint32_t check_between(const void *from, const void *to, uint64_t seed)
{
    uint32_t check = (uint32_t)hash_bytes(from, (size_t)((const char *)to - (const char *)from), seed);
    return check ? check : 1;
}

uint32_t run_check(const struct run_header *run)
{
    return check_between(&run->start.run, &run->size, 0);
}

uint32_t process_check(const struct process_header *process)
{
    return check_between(&process->start.run, &process->pause, 0);
}

uint32_t process_seal(const struct process_header *process)
{
    return check_between(process->pause_owner, process + 1, 0);
}

uint32_t chunk_check(const struct chunk *chunk, uint64_t offset)
{
    return check_between(&chunk->thread, &chunk->used, offset);
}

uint32_t chunk_checksum(const void *records, size_t used)
{
    return check_between(records, (const char *)records + used, 0);
}

uint32_t chunk_seal(const struct chunk *chunk)
{
    return check_between(&chunk->used, &chunk->seal, 0);
}

const char *stop_cause_text(uint32_t cause)
{
    switch (cause) {
    case STOP_MAX_SIZE:
        return "the recording reached its --max-size";
    case STOP_DISK_RESERVE:
        return "the disk is nearly full";
    case STOP_FILE_LIMIT:
        return "the file size limit (ulimit -f) was reached";
    case STOP_FILE_GONE:
        return "the file was removed or is out of reach";
    case STOP_SECCOMP:
        return "the program's seccomp filter forbids the system calls that it takes";
    case STOP_FILE_CUT:
        return "its file was truncated, or the disk had no room to rewrite it";
    default:
        return strerror((int)cause);
    }
}
