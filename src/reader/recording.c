#include "reader/recording.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reader/calls.h"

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
    const struct text *message =
        pool_intern(&recording->pool,
                    problems->messages.count < MESSAGE_LIMIT ? text_of(string) : TEXT("and more problems"));
    free(string);
    ARRAY_EACH (known, problems->messages)
        if (*known == message)
            return;
    *ARRAY_ADD(problems->messages) = message;
}

/* Zero-fills what it cannot read. */
static size_t read_header(const char *folder, const char *file, void *header, size_t size)
{
    char *path = format_string("%s/%s", folder, file);
    int descriptor = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    free(path);
    memset(header, 0, size);
    if (descriptor < 0)
        return 0;
    ssize_t got = read(descriptor, header, size);
    close(descriptor);
    return (size_t)MAX(got, 0);
}

static bool has_magic(const struct file_start *start, const char *magic)
{
    return memcmp(start->magic, magic, sizeof start->magic) == 0;
}

static const char *find_newest(struct pool *pool)
{
    const char *newest = NULL;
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
    bool sound;
};

static int compare_files(const void *left, const void *right)
{
    const struct found_file *a = left, *b = right;
    return a->start.wall_ns != b->start.wall_ns ? ORDER(a->start.wall_ns, b->start.wall_ns)
                                                : strcmp(a->name, b->name);
}

static bool refuse_version(const struct recording *recording, uint32_t version)
{
    return fail("%s has format version %u, and this ittprof reads up to %d: use a newer ittprof",
                recording->folder, version, FORMAT_VERSION);
}

/* Lists the files. Without a sound run file, the earliest of them stands in for it. */
static bool list_files(struct recording *recording, DIR *folder, bool has_run)
{
    ARRAY(struct found_file) found = {0};
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *suffix = strrchr(entry->d_name, '.');
        struct process_header header;
        if (!suffix || strcmp(suffix, PROCESS_SUFFIX) != 0)
            continue;
        read_header(recording->folder, entry->d_name, &header, sizeof header);
        *ARRAY_ADD(found) = (struct found_file){pool_intern(&recording->pool, text_of(entry->d_name))->data,
                                                header.start, header.start.check == process_check(&header)};
    }
    ARRAY_SORT(found, compare_files);
    uint32_t newer = 0;
    ARRAY_EACH (file, found) {
        if (!has_run && file->sound) {
            recording->start = file->start;
            has_run = true;
        }
        if (!file->sound && has_magic(&file->start, PROCESS_MAGIC) && file->start.version > FORMAT_VERSION)
            newer = file->start.version;
        if (file->sound && file->start.run != recording->start.run)
            recording_problem(recording, "%s belongs to another run and is left out", file->name);
        else
            *ARRAY_ADD(recording->files) = file->name;
    }
    free(found.items);
    if (!has_run && newer)
        return refuse_version(recording, newer);
    return has_run || fail("%s is not an ittprof recording, or nothing of it is left", recording->folder);
}

static void take_run(struct recording *recording, const struct run_header *run)
{
    recording->start = run->start;
    recording->max_size = run->max_size;
    recording->started_paused = run->paused;
    recording->problems.lost_events = run->lost;
    recording->problems.stop_cause = run->cause;
    if (run->cause || run->lost)
        recording_problem(recording, "a process could not record at all: %s", stop_cause_text(run->cause));
}

bool recording_open(struct recording *recording, const char *folder)
{
    *recording = (struct recording){0};
    recording->folder = folder ? folder : find_newest(&recording->pool);
    if (!recording->folder)
        return fail("no recording in this folder: make one with `ittprof record -- COMMAND`, or name one");
    DIR *listing = opendir(recording->folder);
    if (!listing && errno == ENOTDIR)
        return fail("%s is not an ittprof recording, which is a folder", recording->folder);
    if (!listing)
        return fail("cannot read %s: %s", recording->folder, strerror(errno));

    struct run_header run;
    size_t size = read_header(recording->folder, RUN_FILE, &run, sizeof run);
    bool ours = has_magic(&run.start, RUN_MAGIC);
    bool sound = ours && size == sizeof run && run.start.version == FORMAT_VERSION &&
                 run.start.check == run_check(&run);
    if (sound)
        take_run(recording, &run);
    else
        recording_problem(recording,
                          RUN_FILE " is missing or damaged at offset 0; times count from the first process");
    bool opened = ours && run.start.version > FORMAT_VERSION ? refuse_version(recording, run.start.version)
                                                             : list_files(recording, listing, sound);
    closedir(listing);
    return opened;
}

void recording_close(struct recording *recording)
{
    symbols_free(recording->symbols);
    sampling_free(recording->sampling);
    free(recording->files.items);
    free(recording->paths.items);
    free(recording->problems.messages.items);
    map_clear(&recording->labels);
    map_clear(&recording->path_ids);
    pool_clear(&recording->pool);
}
