#include "reader/preemptions.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "format/layout.h"
#include "os/file.h"
#include "run/job.h"

/* It follows the header in the run file. */
struct stored {
    uint32_t count, inverse;
};

static int open_run(const char *folder, int mode)
{
    char path[PATH_MAX];
    return path_format(path, "%s/" RUN_FILE, folder) ? open(path, mode | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)
                                                     : -1;
}

/* The ranks of a job share the file, and each knows only its own. */
void preemptions_store(const char *folder)
{
    struct rusage usage;
    if (job_identity() || getrusage(RUSAGE_CHILDREN, &usage) != 0 ||
        file_size_limit() < sizeof(struct run_header) + sizeof(struct stored))
        return;
    uint32_t count = (uint32_t)MIN(usage.ru_nivcsw, UINT32_MAX);
    int descriptor = open_run(folder, O_WRONLY);
    if (descriptor < 0)
        return;
    file_write_at(descriptor, &(struct stored){count, ~count}, sizeof(struct stored),
                  sizeof(struct run_header));
    close(descriptor);
}

uint64_t preemptions_load(const char *folder)
{
    struct stored stored;
    int descriptor = open_run(folder, O_RDONLY);
    if (descriptor < 0)
        return PREEMPTIONS_UNKNOWN;
    ssize_t size = pread(descriptor, &stored, sizeof stored, sizeof(struct run_header));
    close(descriptor);
    return size == sizeof stored && stored.count == ~stored.inverse ? stored.count : PREEMPTIONS_UNKNOWN;
}
