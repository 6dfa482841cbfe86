#include "host/output.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/progress.h"
#include "os/file.h"

static const char *volatile unfinished_file, *volatile unfinished_folder;

/* Safe in a signal handler, which nftw() is not. */
static void remove_tree(int parent, const char *name) /* NOLINT(misc-no-recursion): three levels */
{
    alignas(struct dirent64) char entries[2 * KIB];
    if (!name || unlinkat(parent, name, 0) == 0)
        return;
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return;
    for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;)
        for (const char *at = entries; at < entries + size; at += ((const struct dirent64 *)at)->d_reclen) {
            const char *inside = at + offsetof(struct dirent64, d_name);
            if (strcmp(inside, ".") != 0 && strcmp(inside, "..") != 0)
                remove_tree(folder, inside);
        }
    close(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
}

static void remove_unfinished(void)
{
    remove_tree(AT_FDCWD, unfinished_file);
    remove_tree(AT_FDCWD, unfinished_folder);
    unfinished_file = unfinished_folder = nullptr;
}

/* A closed pipe ends the command quietly, as it does without this. */
static void give_up(int number)
{
    static const char message[] = "\r\033[Kittprof: interrupted before the output was whole\n";
    size_t skip = isatty(STDERR_FILENO) ? 0 : strlen("\r\033[K");
    remove_unfinished();
    if (number == SIGPIPE) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    (void)!write(STDERR_FILENO, message + skip, sizeof message - 1 - skip);
    _exit(EXIT_FAILURE);
}

/* Holds signals back until release_signals(), so that none finds things half done. */
static sigset_t hold_signals(void)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};
    struct sigaction ours = {.sa_handler = give_up}, old;
    sigset_t before;
    sigfillset(&ours.sa_mask);
    pthread_sigmask(SIG_BLOCK, &ours.sa_mask, &before);
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        if (sigaction(fatal[i], nullptr, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(fatal[i], &ours, nullptr);
    return before;
}

static void release_signals(const sigset_t *before)
{
    pthread_sigmask(SIG_SETMASK, before, nullptr);
}

void output_fail(struct output *output, int error, const char *cause)
{
    if (output->error)
        return;
    output->error = error;
    output->cause = cause ? format_string("%s", cause) : nullptr;
}

void output_write(struct output *output, int descriptor, struct text bytes)
{
    for (size_t done = 0; done < bytes.length && !output->error;) {
        ssize_t wrote = write(descriptor, bytes.data + done, bytes.length - done);
        if (wrote < 0 && errno != EINTR)
            output->error = errno;
        done += (size_t)MAX(wrote, 0);
    }
}

static void flush(struct output *output)
{
    if (output->out.at == output->buffer)
        return;
    if (output->visible)
        progress_stop();
    output_write(output, output->descriptor,
                 (struct text){output->buffer, (size_t)(output->out.at - output->buffer)});
    output->out.at = output->buffer;
}

static bool make_room(struct out *out, size_t size)
{
    struct output *output = CONTAINER_OF(out, struct output, out);
    flush(output);
    if (size > output->capacity) {
        output->capacity = size;
        out->at = output->buffer = memory_resize(output->buffer, size, 1);
        out->end = out->at + size;
    }
    return true;
}

static int open_file(struct output *output)
{
    struct stat status;
    if (path_is_planted(output->path))
        return -1;
    if (stat(output->path, &status) == 0 && !S_ISREG(status.st_mode))
        return open(output->path, O_WRONLY | O_CLOEXEC); /* a device or a pipe */
    /* /dev/stdout may lead to a plain file, and the link itself must stay. */
    if (!(output->target = realpath(output->path, nullptr)))
        output->target = format_string("%s", output->path);
    output->temporary = format_string("%s.XXXXXX", output->target);
    sigset_t before = hold_signals();
    int descriptor = mkostemp(output->temporary, O_CLOEXEC);
    unfinished_file = descriptor >= 0 ? output->temporary : nullptr;
    release_signals(&before);
    return descriptor;
}

char *output_name(const char *recording_folder, const char *suffix)
{
    char *folder = realpath(recording_folder, nullptr);
    char *path = format_string("%s%s", folder ? basename(folder) : "ittprof", suffix);
    free(folder);
    return path;
}

static void start(struct output *output, const char *path)
{
    *output = (struct output){.out.make_room = make_room, .descriptor = -1, .path = path};
    signal(SIGXFSZ, SIG_IGN); /* the error says more */
}

bool output_open(struct output *output, const char *path)
{
    struct stat status;
    start(output, path && strcmp(path, "-") != 0 ? path : nullptr);
    output->descriptor = output->path ? open_file(output) : STDOUT_FILENO;
    if (output->descriptor < 0) {
        output->error = errno;
        return output_close(output, false);
    }
    output->visible = isatty(output->descriptor) || (fstat(output->descriptor, &status) == 0 &&
                                                     !S_ISREG(status.st_mode) && !S_ISCHR(status.st_mode));
    const char *folder = getenv("TMPDIR");
    output->scratch = output->target
                          ? format_string("%s.XXXXXX", output->target)
                          : format_string("%s/ittprof.XXXXXX", folder && *folder ? folder : "/tmp");
    return make_room(&output->out, 256 * KIB);
}

bool output_open_files(struct output *output, const char *path, const char *beside)
{
    start(output, path);
    output->scratch = format_string("%s.XXXXXX", beside);
    free(output_scratch(output, ""));
    return !output->error || output_close(output, false);
}

char *output_scratch(struct output *output, const char *name)
{
    if (!output->has_scratch && !output->error) {
        sigset_t before = hold_signals();
        output->has_scratch = mkdtemp(output->scratch);
        unfinished_folder = output->has_scratch ? output->scratch : nullptr;
        release_signals(&before);
    }
    if (output->has_scratch)
        return format_string("%s/%s", output->scratch, name);
    int error = errno;
    char *cause = format_string("%s: %s", output->scratch, strerror(error));
    output_fail(output, error, output->descriptor >= 0 ? cause : nullptr);
    free(cause);
    return nullptr;
}

void output_move(struct output *output, const char *name, const char *to)
{
    *ARRAY_ADD(output->moves) = (struct output_move){output_scratch(output, name), format_string("%s", to)};
}

/* What is in the way goes to the scratch folder, and comes back if this move or a later one fails. */
static bool move_from(struct output *output, size_t first) /* NOLINT(misc-no-recursion): a few moves */
{
    if (first == output->moves.count)
        return true;
    const struct output_move *move = &output->moves.items[first];
    char *aside = format_string("%s.earlier", move->from);
    bool had = rename(move->to, aside) == 0,
         moved = (had || errno == ENOENT) && rename(move->from, move->to) == 0;
    if (!moved)
        output->error = errno;
    bool done = moved && move_from(output, first + 1);
    if (moved && !done)
        rename(move->to, move->from);
    if (had && !done)
        rename(aside, move->to);
    free(aside);
    return done;
}

static void settle(struct output *output, bool keep)
{
    sigset_t before = hold_signals();
    if (keep && output->temporary && rename(output->temporary, output->target) != 0)
        output->error = errno;
    if (keep)
        move_from(output, 0);
    remove_unfinished();
    release_signals(&before);
}

bool output_close(struct output *output, bool keep)
{
    flush(output);
    if (output->path && output->descriptor >= 0 && close(output->descriptor) != 0)
        output_fail(output, errno, nullptr);
    if (output->temporary || output->has_scratch)
        settle(output, keep && !output->error);
    if (output->error && output->error != EPIPE)
        say("cannot write %s: %s", output->path ? output->path : "to stdout",
            output->cause ? output->cause : strerror(output->error));
    ARRAY_EACH (move, output->moves) {
        free(move->from);
        free(move->to);
    }
    FREE_ALL(output->temporary, output->target, output->buffer, output->scratch, output->cause,
             output->moves.items);
    return keep && !output->error;
}

void output_text(struct output *output, struct text text)
{
    output->out.at = put_bytes(output_reserve(output, text.length), text.data, text.length);
}

void output_format(struct output *output, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *string = format_arguments(format, arguments);
    va_end(arguments);
    output_text(output, text_of(string));
    free(string);
}

void output_copy(struct output *output, const char *path)
{
    enum { PIECE = 256 * KIB };
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = -1;
    while (file >= 0 && !output->error && (got = read(file, output_reserve(output, PIECE), PIECE)) > 0)
        output->out.at += got;
    if (got < 0)
        output_fail(output, errno, nullptr);
    if (file >= 0)
        close(file);
}
