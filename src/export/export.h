/* The formats of `ittprof export`. A new one is a file named export_*.c and a line in export.c. */
#pragma once

#include "host/output.h"
#include "reader/reader.h"

struct format {
    const char *name, *suffix, *description;
    /* A failure is the output's. */
    void (*write)(struct recording *recording, const struct filter *filter, struct output *output);
    /* Takes the place of output_open(), for a format that is more than one file. */
    bool (*open)(struct output *output, const char *path);
    bool binary;              /* not for a terminal */
    const char *other_suffix; /* that also stands for it, or NULL */
};

/* The default comes first, and one without a name last. */
extern const struct format formats[];

/* How many of a process's latest ids can still be the end of an arrow. */
enum { FLOW_LIMIT = 1 << 18 };

/* Whether the reader holds begins back, so that a span's may come after those of its children on other
 * threads. */
static inline bool begins_are_late(const struct filter *filter)
{
    return filter->min_duration || filter->from != INT64_MIN;
}

/* Whether the task, which may be NULL, has had its begin, so that an arrow can end in it. */
static inline bool task_is_drawn(const struct span *task)
{
    return task && task->announced && task->label->shown;
}

static inline bool ends_with(const char *path, const char *suffix)
{
    size_t length = strlen(path), size = strlen(suffix);
    return length > size && strcmp(path + length - size, suffix) == 0;
}

/* Nanoseconds since 1970, for formats that have no negative times. */
static inline uint64_t wall_time(const struct recording *recording, int64_t time)
{
    int64_t wall = (int64_t)MIN(recording->start.wall_ns, INT64_MAX / 2) + time;
    return (uint64_t)MAX(wall, 0);
}

void export_csv(struct recording *recording, const struct filter *filter, struct output *output);
void export_folded(struct recording *recording, const struct filter *filter, struct output *output);
void export_json(struct recording *recording, const struct filter *filter, struct output *output);
void export_otf2(struct recording *recording, const struct filter *filter, struct output *output);
void export_perfetto(struct recording *recording, const struct filter *filter, struct output *output);
void export_pprof(struct recording *recording, const struct filter *filter, struct output *output);
void export_speedscope(struct recording *recording, const struct filter *filter, struct output *output);
void export_sqlite(struct recording *recording, const struct filter *filter, struct output *output);
void export_text(struct recording *recording, const struct filter *filter, struct output *output);

bool open_otf2(struct output *output, const char *path);
