/* Reads a recording as paired, filtered spans and entries, one process after another, in bounded memory.
 *
 * Each thread's spans come in its own order. Entries come in time order across the threads of a process.
 * Plain tasks concern only their thread, so unless `every_call` is set, they have no entries and threads
 * run ahead through them without waiting for each other. */
#pragma once

#include "reader/openmp.h"
#include "reader/recording.h"

struct filter {
    int64_t from, to;
    int64_t min_duration; /* shorter spans are left out */
    /* Each is NULL, or as the user typed it. The first three are lists. */
    const char *pids, *ranks, *threads, *domains, *task;
    /* The key of the metadata whose values split labels. A span then ends under another label than it began
     * with, so this is for summaries alone. */
    const char *split_by;
    const char *metric; /* that profiles are of; NULL is CPU time */
    bool creators;      /* in profiles, a thread's paths hang under the call that created it */
    size_t most_paths;  /* beyond so many, a task in a new nesting counts as outermost; 0 is no limit */
};

#define NO_FILTER ((struct filter){.from = INT64_MIN, .to = INT64_MAX})

static inline bool filter_is_set(const struct filter *filter)
{
    return filter->from != INT64_MIN || filter->to != INT64_MAX || filter->min_duration || filter->pids ||
           filter->ranks || filter->threads || filter->domains || filter->task;
}

struct process {
    uint32_t pid;
    int32_t rank;
    const struct text *host, *command, *arguments;
    bool live;
    uint32_t unique_pid; /* its pid, unless another process of the recording has that too */
    int64_t end;         /* the time of the last record that was read; set for `track` and `code` */
};

/* A thread, or a track that the program made. */
struct track {
    uint32_t index; /* counts those of the process from 0 */
    uint32_t tid;
    const struct text *name;
    struct openmp_region openmp; /* for the visitor of a parallel region's end */
};

static inline uint64_t span_duration(const struct span *span)
{
    return (uint64_t)(span->end - span->begin);
}

/* A span's time without the tasks directly inside it. */
static inline uint64_t span_self(const struct span *span)
{
    uint64_t duration = span_duration(span);
    return duration - MIN(duration, (uint64_t)span->children);
}

struct code_range;
struct sample;

/* Any function may be NULL. What it is given lasts only for the call, but for names and labels. */
struct visitor {
    void *context;
    bool every_call; /* plain tasks have entries too */
    bool attributes; /* spans get their metadata */
    bool paths;      /* tasks get their paths */

    void (*process_begin)(void *context, const struct process *process);
    /* In both, `track` may be NULL for a span that is not of one thread. A begin may come as late as its end,
     * but after those of the tasks around it. */
    void (*begin)(void *context, const struct span *span, const struct track *track);
    void (*end)(void *context, const struct span *span, const struct track *track);
    void (*entry)(void *context, const struct entry *entry, const struct track *track);
    /* `track` is NULL if the sample's thread left no record of its own. Calls get their names last. */
    void (*sample)(void *context, const struct sample *sample, const struct track *track);
    /* These come after the process's spans. */
    void (*track)(void *context, const struct process *process, const struct track *track);
    void (*code)(void *context, const struct process *process, const struct code_range *code);
    /* If set and true, reading stops early. */
    const int *stop;
};

/* Damage does not stop it: see the recording's problems afterwards. Call it once for a recording. */
void recording_read(struct recording *recording, const struct filter *filter, const struct visitor *visitor);
