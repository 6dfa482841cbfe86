/* What a report says of memory. Rows come largest first. */
#pragma once

#include "analysis/profile.h"

/* The metrics of blocks, which come before that of touches. */
enum { BLOCK_METRICS = OF_TOUCHED };

/* The innermost function of a path that is not of C++'s library, and its caller. Either may be NULL. */
struct call_site {
    const struct place *function, *caller;
};

/* Of a call site, or of the innermost task. */
struct use_row {
    struct {
        struct call_site site;
        const struct label *task;
    } key;
    uint64_t values[BLOCK_METRICS];
};

typedef ARRAY(struct use_row) use_rows;

struct touch_row {
    struct {
        struct call_site site;
        const struct label *task; /* the innermost, or NULL */
        uint32_t tid, node;
    } key;
    uint64_t bytes;
};

struct object_row {
    const struct heap_process *process;
    const struct text *name;
    struct call_site site;     /* that allocated it */
    struct heap_object blocks; /* a size of 0 is not known */
    uint64_t touched;
    uint32_t threads, nodes;
    uint32_t lone_thread; /* that touched a large object first, in a process with many workers; or 0 */
    ARRAY(struct touch_row) parts;
};

struct memory_use {
    struct context context;    /* which the places are in */
    struct heap_process total; /* its peak adds up those of the processes */
    ARRAY(const struct heap_process *) processes;
    use_rows sites, tasks;
    ARRAY(struct object_row) objects;
};

/* Returns false, with nothing to free, if memory was not recorded. */
bool memory_use_make(struct memory_use *use, const struct profile *profile);
void memory_use_free(struct memory_use *use);
void use_rows_sort(use_rows *rows, enum heap_metric column);

/* The bytes of the object that no page fault was seen for. */
static inline uint64_t object_unobserved(const struct object_row *object)
{
    return object->blocks.size - MIN(object->blocks.observed, object->blocks.size);
}
