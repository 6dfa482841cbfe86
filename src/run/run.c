#include "run/run.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/pages.h"
#include "os/process.h"

struct file_start file_start_now(const char *magic)
{
    struct file_start start = {.version = FORMAT_VERSION, .boot = system_boot()};
    memcpy(start.magic, magic, sizeof start.magic);
    start.wall_ns = clock_wall();
    start.ns = clock_monotonic();
    return start;
}

bool run_fresh_name(char *folder, unsigned attempt)
{
    char stamp[CLOCK_STAMP_SIZE];
    clock_stamp(stamp);
    return attempt ? path_format(folder, "ittprof-%s-%u", stamp, attempt + 1)
                   : path_format(folder, "ittprof-%s", stamp);
}

bool run_create(const char *folder, uint64_t id, uint64_t founder, uint64_t max_size, bool paused)
{
    struct run_header run = {file_start_now(RUN_MAGIC), founder, max_size, .size = sizeof run,
                             .paused = paused};
    run.start.run = id ? id : hash_bytes(&run, sizeof run, (uint64_t)getpid());
    run.start.check = run_check(&run);

    struct known_file file;
    if (file_size_limit() < sizeof run)
        return errno = EFBIG, false;
    if (!folder_make(folder) || !path_format(file.path, "%s/" RUN_FILE, folder))
        return false;
    int descriptor = file_create(&file);
    if (descriptor < 0)
        return false;
    bool written = file_write_at(descriptor, &run, sizeof run, 0) == sizeof run;
    int error = errno;
    close(descriptor);
    if (!written)
        unlink(file.path);
    errno = error;
    return written;
}

static void *map_header(const char *folder, const char *file, const char *magic, size_t size, int patience)
{
    char path[PATH_MAX];
    if (path_is_planted(folder) || !path_format(path, "%s/%s", folder, file))
        return NULL;
    int descriptor = file_open_plain(path);
    if (descriptor < 0)
        return NULL;
    struct stat status = {0};
    /* Another process may have made the file and not yet written it. */
    while (fstat(descriptor, &status) == 0 && status.st_size == 0 && patience-- > 0)
        clock_sleep(MILLISECOND);
    struct file_start *start = NULL;
    if (status.st_uid != geteuid() && geteuid() != 0)
        errno = EACCES;
    else if ((size_t)status.st_size < size)
        errno = EPROTO;
    else
        start = pages_map(descriptor, 0, size, true);
    int error = errno;
    close(descriptor);
    errno = error;
    if (!start || (memcmp(start->magic, magic, sizeof start->magic) == 0 && start->version == FORMAT_VERSION))
        return start;
    pages_put(start, size);
    return errno = EPROTO, NULL;
}

struct run_header *run_map(const char *folder)
{
    return map_header(folder, RUN_FILE, RUN_MAGIC, sizeof(struct run_header), 2000);
}

void run_unmap(struct run_header *run)
{
    pages_put(run, sizeof *run);
}

struct process_header *process_header_map(const char *folder, const char *file)
{
    return map_header(folder, file, PROCESS_MAGIC, sizeof(struct process_header), 0);
}

void process_header_unmap(struct process_header *process)
{
    pages_put(process, sizeof *process);
}
