#include "host/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/host.h"
#include "os/file.h"

static const char *unfinished_file;

static void remove_and_die(int signal)
{
    if (unfinished_file)
        unlink(unfinished_file);
    raise(signal);
}

static void flush(struct output *output)
{
    for (const char *at = output->buffer; at < output->out.at && !output->error;) {
        ssize_t wrote = write(output->descriptor, at, (size_t)(output->out.at - at));
        if (wrote < 0 && errno != EINTR)
            output->error = errno;
        at += MAX(wrote, 0);
    }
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
    if (!(output->target = realpath(output->path, NULL)))
        output->target = format_string("%s", output->path);
    unfinished_file = output->temporary = format_string("%s.XXXXXX", output->target);
    static const int fatal[] = {SIGHUP, SIGINT, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        if (signal(fatal[i], SIG_IGN) != SIG_IGN)
            sigaction(fatal[i],
                      &(struct sigaction){.sa_handler = remove_and_die, .sa_flags = (int)SA_RESETHAND}, NULL);
    return mkostemp(output->temporary, O_CLOEXEC);
}

static void release(struct output *output)
{
    unfinished_file = NULL;
    free(output->temporary);
    free(output->target);
    free(output->buffer);
}

char *output_name(const char *recording_folder, const char *suffix)
{
    char *folder = realpath(recording_folder, NULL);
    char *path = format_string("%s%s", folder ? basename(folder) : "ittprof", suffix);
    free(folder);
    return path;
}

bool output_open(struct output *output, const char *path)
{
    bool to_file = path && strcmp(path, "-") != 0;
    *output = (struct output){.out.make_room = make_room, .path = to_file ? path : NULL};
    signal(SIGXFSZ, SIG_IGN); /* the error says more */
    output->descriptor = to_file ? open_file(output) : STDOUT_FILENO;
    if (output->descriptor >= 0)
        return make_room(&output->out, 256 * KIB);
    say("cannot write %s: %s", path, strerror(errno));
    release(output);
    return false;
}

bool output_close(struct output *output, bool keep)
{
    flush(output);
    if (output->path && close(output->descriptor) != 0 && !output->error)
        output->error = errno;
    if (output->temporary && keep && !output->error && rename(output->temporary, output->target) != 0)
        output->error = errno;
    if (output->temporary && (!keep || output->error))
        unlink(output->temporary);
    release(output);
    if (output->error && output->error != EPIPE)
        say("cannot write %s: %s", output->path ? output->path : "to stdout", strerror(output->error));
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
