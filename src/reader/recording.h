/* A recording's folder as the reading commands see it. */
#pragma once

#include "format/layout.h"
#include "host/pool.h"
#include "pairing/entry.h"

/* A site in the program's source. Equal sites are one pointer, across processes. */
struct tracepoint {
    uint64_t id;             /* the same in every run */
    const struct text *file; /* empty if it is not known */
    uint32_t line, column;
};

/* What spans are grouped by. Equal labels are one pointer, across processes. */
struct label {
    const struct text *domain, *name;
    const struct text *detail; /* the value of the metadata that spans are split by, or NULL */
    uint32_t index;            /* counts labels from 0 */
    uint8_t kind;
    bool shown;                          /* --domains lets it through */
    bool chosen;                         /* --task names it */
    const struct tracepoint *tracepoint; /* or NULL */
};

/* A task with the tasks around it. Path 0 is the root, which has no label. */
struct path {
    const struct label *label;
    uint32_t parent;
};

struct problems {
    uint64_t lost_events, stray_ends, odd_calls, annotations;
    uint32_t stop_cause; /* of a process that stopped recording, or 0 */
    ARRAY(const struct text *) messages;
};

struct recording {
    const char *folder;
    struct file_start start; /* of the run: time 0 */
    bool started_paused;
    uint64_t max_size;         /* or 0 */
    ARRAY(const char *) files; /* of the processes, in the order in which they started */
    struct pool pool;
    struct map labels, path_ids;
    ARRAY(struct path) paths;
    struct problems problems;
    struct symbols *symbols;   /* see symbols_of() */
    struct sampling *sampling; /* see sampling_of() */
};

/* Without a `folder`, opens the newest recording in the current one. Close it even after a failure. */
bool recording_open(struct recording *recording, const char *folder);
void recording_close(struct recording *recording);
/* Adds a message to the problems, unless it is there. */
void recording_problem(struct recording *recording, const char *format, ...) PRINTF(2);
