#include "reader/recording.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "os/file.h"
#include "reader/calls.h"
#include "run/job.h"
#include "run/run.h"

static int compare_tracepoints(const struct tracepoint *a, const struct tracepoint *b)
{
    if (!a || !b)
        return ORDER(a != nullptr, b != nullptr);
    int order = a->id != b->id ? ORDER(a->id, b->id) : text_compare(a->file, b->file);
    order = order ? order : ORDER(a->line, b->line);
    return order ? order : ORDER(a->column, b->column);
}

int compare_labels(const struct label *a, const struct label *b)
{
    int order = text_compare(a->domain, b->domain);
    order = order ? order : text_compare(a->name, b->name);
    if (!order)
        order = a->detail && b->detail ? text_compare(a->detail, b->detail)
                                       : ORDER(a->detail != nullptr, b->detail != nullptr);
    order = order ? order : ORDER(a->kind, b->kind);
    return order ? order : compare_tracepoints(a->tracepoint, b->tracepoint);
}

void recording_problem(struct recording *recording, const char *format, ...)
{
    enum { MESSAGE_LIMIT = 100 };
    struct problems *problems = &recording->problems;
    if (problems->messages.count > MESSAGE_LIMIT)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *string = format_arguments(format, arguments);
    va_end(arguments);
    const struct text *message = pool_intern(&recording->pool, text_of(string));
    free(string);
    ARRAY_EACH (known, problems->messages)
        if (*known == message)
            return;
    if (problems->messages.count == MESSAGE_LIMIT)
        message = pool_intern(&recording->pool, TEXT("and more problems"));
    *ARRAY_ADD(problems->messages) = message;
}

/* Zero-fills what it cannot read. Returns the size of the file, or 0. */
static uint64_t read_header(const char *folder, const char *file, void *header, size_t size)
{
    char *path = format_string("%s/%s", folder, file);
    int descriptor = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    free(path);
    memset(header, 0, size);
    if (descriptor < 0)
        return 0;
    off_t end = read(descriptor, header, size) > 0 ? lseek(descriptor, 0, SEEK_END) : 0;
    close(descriptor);
    return (uint64_t)MAX(end, 0);
}

static bool has_magic(const struct file_start *start, const char *magic)
{
    return memcmp(start->magic, magic, sizeof start->magic) == 0;
}

static const char *find_newest(struct pool *pool)
{
    const char *newest = nullptr;
    uint64_t newest_time = 0;
    DIR *here = opendir(".");
    for (const struct dirent *entry; here && (entry = readdir(here));) {
        struct file_start start;
        if (strcmp(entry->d_name, "..") != 0 && read_header(entry->d_name, RUN_FILE, &start, sizeof start) &&
            has_magic(&start, RUN_MAGIC) && start.wall_ns >= newest_time) {
            newest = pool_intern(pool, text_of(entry->d_name))->data;
            newest_time = start.wall_ns;
        }
    }
    if (here)
        closedir(here);
    return newest;
}

struct found_file {
    const char *name;
    struct file_start start;
    struct file_facts facts;
    bool has_blocks;
};

typedef ARRAY(struct found_file) found_files;

static int compare_starts(const void *left, const void *right)
{
    const struct found_file *a = left, *b = right;
    return a->start.wall_ns != b->start.wall_ns ? ORDER(a->start.wall_ns, b->start.wall_ns)
                                                : strcmp(a->name, b->name);
}

static int compare_files(const void *left, const void *right)
{
    const struct found_file *a = left, *b = right;
    return a->facts.rank != b->facts.rank ? ORDER(a->facts.rank, b->facts.rank) : compare_starts(a, b);
}

static bool refuse_version(const struct recording *recording, uint32_t version)
{
    return fail("%s has format version %u, and this ittprof reads up to %d: use a newer ittprof",
                recording->folder, version, FORMAT_VERSION);
}

static void add_file(struct recording *recording, found_files *found, const char *name)
{
    struct process_header header;
    uint64_t size = read_header(recording->folder, name, &header, offsetof(struct process_header, tallies));
    struct file_facts facts = {header.end ? MIN(header.end, size) : size, .host = &no_text, .rank = -1};
    if (header.start.check == process_check(&header)) {
        struct text host = {header.host, strnlen(header.host, sizeof header.host - 1)};
        facts.boot = header.start.boot;
        facts.host = pool_intern(&recording->pool, host);
        facts.pid = header.pid;
        facts.rank = header.rank;
        facts.job_size = header.job_size;
        facts.sealed = header.seal;
        facts.sound = true;
    }
    *ARRAY_ADD(*found) = (struct found_file){pool_intern(&recording->pool, text_of(name))->data, header.start,
                                             facts, header.end};
}

/* The others count up from above any pid that the kernel gives out. */
static void make_pids_unique(struct recording *recording)
{
    enum { FIRST_SPARE_PID = 5000000 };
    struct taken {
        uint32_t key;
    };
    struct map taken = MAP_OF(struct taken);
    uint32_t spare = FIRST_SPARE_PID;
    ARRAY_EACH (facts, recording->facts) {
        for (facts->unique_pid = facts->pid; !facts->unique_pid || map_find(&taken, &facts->unique_pid);)
            facts->unique_pid = spare++;
        map_get(&taken, &facts->unique_pid);
    }
    map_clear(&taken);
}

/* On another host only the wall clocks have anything in common. */
uint64_t recording_origin(const struct recording *recording, const struct file_start *file)
{
    const struct file_start *run = &recording->start;
    return file->boot == run->boot ? run->ns : file->ns - (file->wall_ns - run->wall_ns);
}

/* A host is aligned once, so that its processes stay in step even if its wall clock is set meanwhile. */
static void align_hosts(const struct recording *recording, found_files *found)
{
    struct host {
        uint64_t key;
        const struct file_start *first;
    };
    struct map hosts = MAP_OF(struct host);
    ARRAY_EACH (file, *found) {
        struct host *host = map_get(&hosts, &file->facts.boot);
        if (file->start.run == recording->start.run && (!host->first || file->start.ns < host->first->ns))
            host->first = &file->start;
    }
    ARRAY_EACH (file, *found) {
        const struct host *host = map_find(&hosts, &file->facts.boot);
        file->facts.origin = host->first ? recording_origin(recording, host->first) : 0;
    }
    map_clear(&hosts);
}

/* Without a sound run file, the earliest of the files stands in for it. */
static bool take_files(struct recording *recording, found_files *found, bool has_run)
{
    const struct found_file *earliest = nullptr;
    uint32_t newer = 0;
    ARRAY_SORT(*found, compare_files);
    ARRAY_EACH (file, *found) {
        if (file->facts.sound && (!earliest || compare_starts(file, earliest) < 0))
            earliest = file;
        if (!file->facts.sound && has_magic(&file->start, PROCESS_MAGIC) &&
            file->start.version > FORMAT_VERSION)
            newer = file->start.version;
    }
    if (!has_run && !earliest)
        return newer ? refuse_version(recording, newer)
                     : fail("%s is not an ittprof recording, or nothing of it is left", recording->folder);
    if (!has_run)
        recording->start = earliest->start;
    align_hosts(recording, found);
    ARRAY_EACH (file, *found) {
        if (!file->facts.sound && !file->has_blocks && recording->opening) {
            recording->opening--;
            continue;
        }
        if (file->facts.sound && file->start.run != recording->start.run) {
            recording_problem(recording, "%s belongs to another run and is left out", file->name);
            recording->problems.damaged = true;
            continue;
        }
        *ARRAY_ADD(recording->files) = file->name;
        *ARRAY_ADD(recording->facts) = file->facts;
    }
    make_pids_unique(recording);
    return true;
}

static bool read_run(const struct recording *recording, const char *name, struct run_header *run)
{
    return read_header(recording->folder, name, run, sizeof *run) >= sizeof *run &&
           has_magic(&run->start, RUN_MAGIC) && run->start.version == FORMAT_VERSION &&
           run->start.check == run_check(run);
}

static void take_losses(struct recording *recording, const struct run_header *run)
{
    recording->opening += run->opening;
    recording->problems.lost_events += run->lost;
    recording->problems.stop_cause = run->cause ? run->cause : recording->problems.stop_cause;
    if (run->cause || run->lost)
        recording_problem(recording, "a process could not record at all: %s", stop_cause_text(run->cause));
}

static void take_run(struct recording *recording, const struct run_header *run)
{
    recording->start = run->start;
    recording->max_size = run->max_size;
    recording->started_paused = run->paused;
    take_losses(recording, run);
}

static void list_folder(struct recording *recording, DIR *folder, found_files *found)
{
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *suffix = strrchr(entry->d_name, '.');
        struct run_header run;
        if (suffix && strcmp(suffix, PROCESS_SUFFIX) == 0)
            add_file(recording, found, entry->d_name);
        else if (suffix && strcmp(suffix, HOST_SUFFIX) == 0 && read_run(recording, entry->d_name, &run))
            take_losses(recording, &run);
    }
}

static void list_refuge(struct recording *recording, found_files *found)
{
    static const char refuge[] = REFUGE_OUTER "/" REFUGE_INNER;
    char path[PATH_MAX];
    DIR *folder = path_format(path, "%s/%s", recording->folder, refuge) ? opendir(path) : nullptr;
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *suffix = strrchr(entry->d_name, '.');
        if (suffix && strcmp(suffix, PROCESS_SUFFIX) == 0 &&
            path_format(path, "%s/%s", refuge, entry->d_name))
            add_file(recording, found, path);
    }
    closedir(folder);
}

bool recording_open(struct recording *recording, const char *folder)
{
    *recording = (struct recording){};
    recording->folder = folder ? folder : find_newest(&recording->pool);
    if (!recording->folder)
        return fail("no recording in this folder: make one with `ittprof record -- COMMAND`, or name one");
    DIR *listing = opendir(recording->folder);
    if (!listing && errno == ENOTDIR)
        return fail("%s is not an ittprof recording, which is a folder", recording->folder);
    if (!listing)
        return fail("cannot read %s: %s", recording->folder, strerror(errno));

    struct run_header run;
    bool sound = read_run(recording, RUN_FILE, &run);
    if (sound)
        take_run(recording, &run);
    else
        recording_problem(recording,
                          RUN_FILE " is missing or damaged at offset 0; times count from the first process");
    recording->problems.damaged = !sound;
    found_files found = {};
    list_folder(recording, listing, &found);
    closedir(listing);
    list_refuge(recording, &found);
    bool opened = has_magic(&run.start, RUN_MAGIC) && run.start.version > FORMAT_VERSION
                      ? refuse_version(recording, run.start.version)
                      : take_files(recording, &found, sound);
    free(found.items);
    return opened;
}

bool recording_open_rank(struct recording *recording, const char *folder, int32_t rank)
{
    *recording = (struct recording){folder, .one_rank = true};
    char path[PATH_MAX], *name = nullptr;
    struct run_header *run = run_map(folder);
    if (run) {
        take_run(recording, run);
        run_unmap(run);
    }
    FILE *list = run && run_rank_path(path, folder, rank) ? fopen(path, "re") : nullptr;
    if (!list)
        return fail("cannot read %s: %s", folder, strerror(errno));
    recording->max_size = job_host_share(recording->max_size);
    found_files found = {};
    for (size_t room = 0; getdelim(&name, &room, 0, list) > 0;)
        add_file(recording, &found, basename(name));
    fclose(list);
    free(name);
    bool opened = take_files(recording, &found, true);
    free(found.items);
    return opened;
}

void recording_close(struct recording *recording)
{
    symbols_free(recording->symbols);
    sampling_free(recording->sampling);
    free(recording->files.items);
    free(recording->facts.items);
    free(recording->paths.items);
    free(recording->problems.messages.items);
    set_clear(&recording->labels.later);
    map_clear(&recording->path_ids);
    pool_clear(&recording->pool);
}
