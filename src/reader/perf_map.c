#include "reader/perf_map.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reader/binary.h"

/* Anyone can put a file in /tmp, and an earlier process with this pid may have left one. */
static FILE *open_map(const char *path, uint64_t written_after)
{
    enum { COARSE_CLOCK = 20 * MILLISECOND }; /* how far a file's time may lag */
    struct stat status;
    int descriptor = open_regular(path, O_RDONLY | O_NOFOLLOW, &status);
    if (descriptor < 0)
        return nullptr;
    bool trusted = (status.st_uid == geteuid() || status.st_uid == 0) &&
                   modified_ns(&status) + COARSE_CLOCK >= written_after;
    FILE *file = trusted ? fdopen(descriptor, "r") : nullptr;
    if (!file)
        close(descriptor);
    return file;
}

/* A line is START SIZE NAME. The map has no times, so the last line for an address holds. */
static void read_map(struct origin *origin, struct pool *pool, FILE *file)
{
    if (!file)
        return;
    char *line = nullptr, *name;
    for (size_t room = 0; getline(&line, &room, file) > 0;) {
        uint64_t start = strtoull(line, &name, 16), size = strtoull(name, &name, 16);
        const struct text *function = nullptr;
        name += strspn(name, " \t");
        name[strcspn(name, "\r\n")] = 0;
        WANTED_IN (wanted, origin, start, size)
            if (*name)
                wanted->function = function = function ? function : demangled(pool, name);
    }
    free(line);
    fclose(file);
}

void perf_map_read(struct origin *origin, struct pool *pool)
{
    if (!origin->wall_ns) /* the process ran on another machine */
        return;
    if (origin->parent_pid)
        read_map(origin, pool, open_map(pool_format(pool, PERF_MAP_PATH, origin->parent_pid)->data, 0));
    read_map(origin, pool, open_map(origin->key.path->data, origin->wall_ns));
}
