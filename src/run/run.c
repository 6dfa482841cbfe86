#include "run/run.h"

#include <errno.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "base/hash.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/pages.h"
#include "os/process.h"
#include "run/job.h"

struct file_start file_start_now(const char *magic)
{
    struct file_start start = {.version = FORMAT_VERSION, .boot = system_boot()};
    memcpy(start.magic, magic, sizeof start.magic);
    /* Hosts are aligned by this pair, so a reading that was preempted is taken again. */
    for (int tries = 0; tries < 8 && (!tries || clock_wall() - start.wall_ns > MILLISECOND / 50); tries++) {
        start.wall_ns = clock_wall();
        start.ns = clock_monotonic();
    }
    return start;
}

bool folder_is_local(const char *folder)
{
    enum { ZFS_MAGIC = 0x2fc12fc1 };
    static const uint32_t local[] = {
        EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC,
        ZFS_MAGIC,        TMPFS_MAGIC,     RAMFS_MAGIC,       OVERLAYFS_SUPER_MAGIC};
    struct statfs system = {};
    statfs(folder, &system);
    for (size_t i = 0; i < COUNT_OF(local); i++)
        if ((uint32_t)system.f_type == local[i])
            return true;
    return false;
}

bool run_fresh_name(char *folder, unsigned attempt)
{
    char stamp[CLOCK_STAMP_SIZE];
    uint64_t job = job_identity();
    if (job)
        snprintf(stamp, sizeof stamp, "job-%08x", (uint32_t)job);
    else
        clock_stamp(stamp);
    return attempt ? path_format(folder, "ittprof-%s-%u", stamp, attempt + 1)
                   : path_format(folder, "ittprof-%s", stamp);
}

static bool write_new(const char *folder, const char *name, const struct run_header *run)
{
    struct known_file file;
    if (file_size_limit() < sizeof *run)
        return errno = EFBIG, false;
    if (!folder_make(folder) || !path_format(file.path, "%s/%s", folder, name))
        return false;
    int descriptor = file_create(&file);
    if (descriptor < 0)
        return false;
    bool written = file_write_at(descriptor, run, sizeof *run, 0) == sizeof *run;
    written &= close(descriptor) == 0; /* which sends it to a file server */
    int error = errno;
    if (!written)
        unlink(file.path);
    errno = error;
    return written;
}

bool run_create(const char *folder, uint64_t id, uint64_t founder, uint64_t max_size, bool paused)
{
    struct run_header run = {file_start_now(RUN_MAGIC), founder, max_size, .size = sizeof run,
                             .paused = paused};
    run.start.run = id ? id : hash_bytes(&run, sizeof run, (uint64_t)getpid());
    run.start.check = run_check(&run);
    return write_new(folder, RUN_FILE, &run);
}

/* Another process may have made the file and not yet written it. A file server is asked again only when the
 * file is opened again. */
static int open_written(const char *path, struct stat *status, uint64_t patience)
{
    for (uint64_t wait = MILLISECOND;; wait = MIN(2 * wait, SECOND / 4)) {
        int descriptor = file_open_plain(path);
        if (descriptor < 0 || fstat(descriptor, status) != 0 || status->st_size || wait > patience)
            return descriptor;
        close(descriptor);
        clock_sleep(wait);
        patience -= wait;
    }
}

static void *map_header(const char *folder, const char *file, const char *magic, size_t size,
                        uint64_t patience)
{
    char path[PATH_MAX];
    if (path_is_planted(folder) || !path_format(path, "%s/%s", folder, file))
        return nullptr;
    struct stat status = {};
    int descriptor = open_written(path, &status, patience);
    if (descriptor < 0)
        return nullptr;
    struct file_start *start = nullptr;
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
    return errno = EPROTO, nullptr;
}

/* A file server that thousands of ranks turn to at once takes its time. */
static struct run_header *map_run(const char *folder, const char *file)
{
    uint64_t seconds = job_rank() >= 0 ? 60 : 2;
    return map_header(folder, file, RUN_MAGIC, sizeof(struct run_header), seconds * SECOND);
}

bool run_read(const char *folder, struct run_header *run)
{
    struct run_header *mapped = map_run(folder, RUN_FILE);
    if (!mapped)
        return false;
    *run = *mapped;
    run_unmap(mapped);
    return true;
}

struct run_header *run_map(const char *folder)
{
    struct run_header *run = map_run(folder, RUN_FILE);
    uint64_t boot = system_boot();
    if (!run || run->start.boot == boot || folder_is_local(folder))
        return run;
    struct run_header copy = {run->start, run->founder, run->max_size, .size = sizeof copy,
                              .paused = run->paused};
    run_unmap(run);
    char name[32];
    snprintf(name, sizeof name, "%016lx" HOST_SUFFIX, boot);
    return write_new(folder, name, &copy) || errno == EEXIST ? map_run(folder, name) : nullptr;
}

void run_unmap(struct run_header *run)
{
    pages_put(run, sizeof *run);
}

bool run_rank_path(char *path, const char *folder, int32_t rank)
{
    return path_format(path, "%s/" RANKS_FOLDER "/%d", folder, rank);
}

static bool create_empty(struct known_file *file)
{
    int descriptor = file_create(file);
    return descriptor >= 0 && close(descriptor) == 0;
}

/* A rank whose command cannot run may remove the folder meanwhile. */
bool run_add_rank(const char *folder, int32_t rank)
{
    struct known_file file;
    bool added = false;
    errno = ENOENT;
    for (int tries = 0; tries < 100 && !added && errno == ENOENT; tries++)
        added = path_format(file.path, "%s/" RANKS_FOLDER, folder) && folder_make(file.path) &&
                run_rank_path(file.path, folder, rank) && create_empty(&file);
    return added;
}

bool run_remove_rank(const char *folder, int32_t rank)
{
    char path[PATH_MAX];
    return run_rank_path(path, folder, rank) && unlink(path) == 0 &&
           path_format(path, "%s/" RANKS_FOLDER, folder) && rmdir(path) == 0;
}

void run_list_file(const char *folder, int32_t rank, const char *name)
{
    char path[PATH_MAX];
    int descriptor = rank >= 0 && run_rank_path(path, folder, rank) ? file_open_plain(path) : -1;
    if (descriptor < 0)
        return;
    struct text entry = {name, strlen(name) + 1};
    struct stat status;
    if (fstat(descriptor, &status) == 0 && (uint64_t)status.st_size + entry.length <= file_size_limit())
        file_append_copies(descriptor, entry, entry.length);
    close(descriptor);
}

bool run_is_first_to_warn(const char *folder)
{
    struct known_file file;
    return !path_format(file.path, "%s/" RANKS_FOLDER "/warned", folder) || create_empty(&file) ||
           errno != EEXIST;
}

struct process_header *process_header_map(const char *folder, const char *file)
{
    return map_header(folder, file, PROCESS_MAGIC, sizeof(struct process_header), 0);
}

void process_header_unmap(struct process_header *process)
{
    pages_put(process, sizeof *process);
}
