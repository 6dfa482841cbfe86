/* The records of sampling: call paths, and the samples that point at them. */
#pragma once

#include "host/trie.h"
#include "reader/heap.h"
#include "reader/space.h"
#include "reader/sum.h"

/* A node of a sampled path. Processes share those of equal paths. The first are the predefined nodes, under
 * their own ids. */
struct call {
    const struct site *site; /* named once reading is over */
    bool partial;
};

struct metric {
    const struct text *name, *unit;
    bool real;
    uint32_t index; /* in the recording's metrics */
    double grain;   /* the weight that a random sample stands for, where the count does not tell; or 0 */
    /* Of the samples that the filters let through. Integers are exact up to 2^64. */
    uint64_t count, partial, timed; /* `timed` ones came from the sampler, not from a call */
    struct sum total_sum, unsampled_sum;
    long double total, unsampled; /* as of sampling_settle() */
};

struct sample {
    int64_t time;
    const struct metric *metric;
    long double weight;
    uint32_t call, creator; /* the latter is the call that created the thread, or 0 */
    uint32_t path;          /* of the open tasks */
    uint8_t flags;          /* of enum sample_flag */
};

/* What a recording says about sampling, as far as it has been read. */
struct sampling {
    struct trie paths;              /* of the indexes of sites */
    ARRAY(struct call) calls;       /* for each of its nodes */
    ARRAY(struct metric *) metrics; /* CPU time comes first */
    struct map named_metrics;
    uint64_t rate; /* the highest that was asked for, or 0 */
    const struct text *source;
    size_t bystanders; /* processes that have a file, and made no ITT call */
    ARRAY(struct heap_row) heap_rows;
};

/* The state of one process. */
struct calls {
    struct space space;
    struct map pages, jit_sites, threads;
    struct node_page *last_page;
    bool sampled;
    struct heap *heap; /* NULL until a record of memory */
};

struct replay;
struct stack;

/* The recording's; made at the first call. */
struct sampling *sampling_of(struct recording *recording);
void sampling_free(struct sampling *sampling);
/* Sets the metrics' totals, once reading or merging is over. */
void sampling_settle(struct sampling *sampling);
/* These two find or add. */
uint32_t sampling_call(struct sampling *sampling, uint32_t parent, const struct site *site);
struct metric *sampling_named_metric(struct recording *recording, const struct text *name);
/* A `name` of NULL stands for CPU time. */
bool metric_is(const struct metric *metric, const char *name);
/* NULL if no process that was read defines it. */
const struct metric *sampling_metric(const struct sampling *sampling, const char *name);
/* Fails, and says which there are, unless the recording that was read has that metric. */
bool recording_has_metric(struct recording *recording, const char *name);
/* The sampler's samples in a second of CPU time. */
double metric_rate(const struct metric *cpu);

void calls_start(struct replay *replay);
/* Takes a DO_SAMPLING record of `thread`, whose tasks go to `current`. */
void calls_take(struct replay *replay, struct stack *thread, struct stack *current, const struct event *event,
                int64_t time);
void calls_finish(struct replay *replay);

/* For the records of memory. */
uint32_t calls_of_node(struct replay *replay, uint64_t node);
/* The child of `parent` that has a name in place of code. */
uint32_t calls_named(struct replay *replay, uint32_t parent, const struct text *name);
/* The thread that a record of `writer` speaks of. NULL if that left no record of its own. */
const struct stack *calls_thread(struct replay *replay, const struct stack *writer,
                                 const struct event *event);
/* Sets the path of the tasks that the record fell in, and says whether all filters but those of time pass it.
 */
bool calls_place(struct replay *replay, struct stack *writer, struct stack *current,
                 const struct event *event, uint32_t *path);
/* Counts the sample, and hands it to the visitor. */
void calls_deliver(struct replay *replay, struct metric *metric, struct sample *sample,
                   const struct stack *thread);
