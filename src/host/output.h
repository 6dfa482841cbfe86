/* Buffered output to stdout or to a file. A file appears under its name only once it is whole. */
#pragma once

#include "base/put.h"

struct output {
    struct out out; /* reserving room never fails */
    char *buffer;
    size_t capacity;
    int descriptor, error;
    const char *path;
    char *temporary, *target;
};

/* A file in the current folder, named after a recording's. The caller frees it. */
char *output_name(const char *recording_folder, const char *suffix);
/* NULL and "-" mean stdout. */
bool output_open(struct output *output, const char *path);
/* Says what went wrong, if anything did since opening. Unless `keep`, a file is dropped. */
bool output_close(struct output *output, bool keep);

static inline char *output_reserve(struct output *output, size_t size)
{
    out_reserve(&output->out, size);
    return output->out.at;
}

void output_text(struct output *output, struct text text);
void output_format(struct output *output, const char *format, ...) PRINTF(2);
