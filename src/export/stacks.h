/* The distinct stacks of samples. A stack has a number at once, and its frames once reading is over. */
#pragma once

#include "analysis/profile.h"
#include "export/spool.h"

struct stack_key {
    const struct metric *metric;
    uint32_t owner; /* the caller's number for whatever is to be kept apart, such as a thread */
    uint32_t path, creator, call;
};

struct sampled_stack {
    struct stack_key key;
    uint32_t node; /* in the context */
    uint64_t count;
    long double weight;
};

typedef ARRAY(uint32_t) index_list;

/* The nearest integer that there is. */
static inline int64_t weight_rounded(long double weight)
{
    return (int64_t)MIN(MAX(weight + (weight < 0 ? -0.5L : 0.5L), INT64_MIN), INT64_MAX);
}

/* Each stack repeats its tasks, so without a limit a program that never ends them would take quadratic time.
 */
enum { MOST_TASKS = 4096 };

struct trunk {
    uint32_t depth, path; /* a path's depth, and what it begins with: half of MOST_TASKS, or all of it */
};

struct stacks {
    struct recording *recording;
    const struct filter *filter;
    ARRAY(struct sampled_stack) all;
    struct context context; /* its places and paths, without weights */
    struct map numbers;
    ARRAY(struct trunk) trunks; /* by path */
    index_list chain;
};

void stacks_start(struct stacks *stacks, struct recording *recording, const struct filter *filter);
/* Returns the stack's place in `all`. */
uint32_t stacks_add(struct stacks *stacks, uint32_t owner, const struct sample *sample);
/* The same, if the sample is of the filter's metric. */
void stacks_add_chosen(struct stacks *stacks, uint32_t owner, const struct sample *sample);
void stacks_finish(struct stacks *stacks, bool by_line);
/* After that: sorts by owner, path, node and metric, and makes one of those that are equal in these. */
void stacks_merge(struct stacks *stacks);
/* After that: the first stack of the next owner, or the count. */
size_t stacks_next_owner(const struct stacks *stacks, size_t first);
void stacks_free(struct stacks *stacks);

/* For formats with a row for each sample, which must wait in a spool until its frames have names. */
struct kept_sample {
    const struct sampled_stack *stack;
    bool counted, timed;
    enum value_type type; /* of the record's value, which is the weight */
};

/* Adds the sample, and returns its record. */
struct spooled stacks_spooled(struct stacks *stacks, uint32_t owner, const struct sample *sample);
/* Not after stacks_merge(). */
struct kept_sample stacks_unspooled(const struct stacks *stacks, const struct spooled *record);

/* The places of a node's frames, or the paths of a path's tasks, innermost first. Each call ends the last
 * list. Past MOST_TASKS, those in the middle are left out. */
const index_list *stacks_frames(struct stacks *stacks, uint32_t node);
const index_list *stacks_tasks(struct stacks *stacks, uint32_t path);
