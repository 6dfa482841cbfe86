/* Buffered output to stdout or to a file. A file appears under its name only once it is whole. While anything
 * unfinished is on disk, an interrupt removes it and exits with status 1. */
#pragma once

#include "base/put.h"
#include "host/host.h"

struct output_move {
    char *from, *to;
};

struct output {
    struct out out; /* reserving room never fails */
    char *buffer;
    size_t capacity;
    int descriptor, error;
    char *cause;  /* in words, where they say more than `error` */
    bool visible; /* it may lead to a terminal */
    const char *path;
    char *temporary, *target;
    char *scratch; /* a private folder, or the start of its name until it is needed */
    bool has_scratch;
    ARRAY(struct output_move) moves;
};

/* A file in the current folder, named after a recording's. The caller frees it. */
char *output_name(const char *recording_folder, const char *suffix);
/* NULL and "-" mean stdout. */
bool output_open(struct output *output, const char *path);
/* For files that a library writes: they are made in the scratch folder, whose name will start with `beside`.
 * Closing puts those of output_move() in place. */
bool output_open_files(struct output *output, const char *path, const char *beside);
/* Says what went wrong, if anything did since opening. Unless `keep`, a file is dropped. */
bool output_close(struct output *output, bool keep);

/* The path of `name` in a folder that closing removes. The caller frees it. NULL after a failure. */
char *output_scratch(struct output *output, const char *name);
/* Has `name` of the scratch folder take the place of the file or folder `to`. All move, or none. */
void output_move(struct output *output, const char *name, const char *to);
/* Only the first failure counts. `cause` may be NULL. */
void output_fail(struct output *output, int error, const char *cause);

static inline char *output_reserve(struct output *output, size_t size)
{
    out_reserve(&output->out, size);
    return output->out.at;
}

void output_text(struct output *output, struct text text);
void output_format(struct output *output, const char *format, ...) PRINTF(2);
/* Writes out the whole of a file. */
void output_copy(struct output *output, const char *path);
/* Writes to another descriptor, such as a scratch file's. A failure is the output's. */
void output_write(struct output *output, int descriptor, struct text bytes);
