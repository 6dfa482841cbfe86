/* A recording's folder as the reading commands see it. */
#pragma once

#include "format/layout.h"
#include "host/pool.h"
#include "pairing/entry.h"

/* An order by content alone, which is the same however the recording was read. */
int compare_labels(const struct label *a, const struct label *b);

/* A task with the tasks around it. Path 0 is the root, which has no label. */
struct path {
    const struct label *label;
    uint32_t parent;
};

struct problems {
    uint64_t lost_events, lost_samples, stray_ends, odd_calls, annotations;
    uint32_t stop_cause; /* of a process that stopped recording, or 0 */
    bool damaged;        /* something that was recorded could not be read */
    ARRAY(const struct text *) messages;
};

/* What a file's header says. If that is not `sound`, only the size and `unique_pid` are set. */
struct file_facts {
    uint64_t size; /* of its data */
    uint64_t boot;
    uint64_t origin; /* as recording_origin() gives for the first process of that boot */
    const struct text *host;
    uint32_t pid;
    uint32_t unique_pid; /* its pid, unless an earlier file has that */
    int32_t rank;        /* or -1 */
    uint32_t job_size;   /* or 0 */
    bool sound, sealed;
};

struct recording {
    const char *folder;
    struct file_start start; /* of the run: time 0 */
    bool started_paused;
    uint32_t opening;  /* how many more files may lack a header, as those of processes that had only begun */
    uint64_t max_size; /* or 0 */
    ARRAY(const char *) files; /* of the processes: by rank, and then in the order in which they started */
    ARRAY(struct file_facts) facts; /* for each file */
    bool one_rank;                  /* it has only the files of one rank of this host */
    struct pool pool;
    struct {
        size_t count;
        struct set later; /* the first label of a name is its note in the pool, and the others are here */
    } labels;
    struct map path_ids;
    ARRAY(struct path) paths;
    struct problems problems;
    struct symbols *symbols;   /* see symbols_of() */
    struct sampling *sampling; /* see sampling_of() */
};

/* Without a `folder`, opens the newest recording in the current one. Close it even after a failure. */
bool recording_open(struct recording *recording, const char *folder);
/* Opens only the files that a rank has listed, at a cost that does not grow with the job. */
bool recording_open_rank(struct recording *recording, const char *folder, int32_t rank);
void recording_close(struct recording *recording);
/* What the CLOCK_MONOTONIC of the file's host read at the start of the run. */
uint64_t recording_origin(const struct recording *recording, const struct file_start *file);
/* Adds a message to the problems, unless it is there. */
void recording_problem(struct recording *recording, const char *format, ...) PRINTF(2);

struct filter;
struct visitor;

/* recording_read() in parts, for workers that share a recording. The first reads the files from `first` to
 * just before `end`, and is false if one that had been listed could no longer be opened. */
bool recording_read_files(struct recording *recording, const struct filter *filter,
                          const struct visitor *visitor, size_t first, size_t end);
/* Totals the metrics, and names the code that the files have used. */
void recording_conclude(struct recording *recording);
/* Whether --pid and --rank may let the file through. */
bool file_is_wanted(const struct file_facts *facts, const struct filter *filter);
/* The bytes that there are to read. */
uint64_t recording_size(const struct recording *recording, const struct filter *filter);
