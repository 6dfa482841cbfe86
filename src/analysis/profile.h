/* The samples of each metric, added up over threads and processes. */
#pragma once

#include "analysis/call_tree.h"
#include "reader/calls.h"
#include "reader/reader.h"

/* A function, or one of its lines. */
struct place {
    const struct text *function, *module, *file;
    uint64_t line;
};

struct place_row {
    const struct place *place;
    struct weight weight;
};

typedef ARRAY(struct place_row) place_rows;

/* The weight of one call path inside one path of tasks. */
struct stack_row {
    struct {
        uint32_t path, node;
    } key;
    long double weight;
};

/* The calling context tree. Its items count into `places`. */
struct context {
    struct call_tree tree;
    ARRAY(struct place) places;
    ARRAY(struct stack_row) stacks; /* by path, then by node */
};

/* The code that ran inside a task, or inside tasks within it. */
struct task_code {
    const struct label *label;
    struct weight weight;
    place_rows functions; /* with their own weight only, the largest first */
};

typedef ARRAY(struct task_code) task_codes;

struct profile {
    struct recording *recording;
    const struct filter *filter;
    const struct metric *metric; /* the filter's, or NULL if none has that name; set by profile_finish() */
    struct map tallies;
};

void profile_start(struct profile *profile, struct recording *recording, const struct filter *filter);
void profile_take(struct profile *profile, const struct sample *sample);
/* Once reading is over. */
void profile_finish(struct profile *profile);
void profile_free(struct profile *profile);

/* The places with any weight, by their own. The caller frees the items. */
place_rows context_flat(const struct context *context);
/* The largest first. */
task_codes context_tasks(const struct context *context, const struct recording *recording);
void task_codes_free(task_codes *tasks);

/* context.c */
/* Of the filter's metric, or of any. */
void context_make(struct context *context, const struct profile *profile, bool by_line);
void context_make_of(struct context *context, const struct profile *profile, const struct metric *metric,
                     bool by_line);
void context_free(struct context *context);

/* Starts an empty context, and finds its nodes for single calls. Their sites must have names. */
struct builder *builder_new(struct context *context, struct recording *recording, bool by_line);
/* The node that a sample is charged to. `creator` is 0 unless threads hang under their creators. */
uint32_t builder_node(struct builder *builder, uint32_t creator, uint32_t call);
void builder_free(struct builder *builder);

/* What profile_take() adds up, for context_make(). */
struct sample_tally {
    struct {
        uint32_t creator, call, path;
        uint32_t metric; /* its index */
    } key;
    struct sum weight;
};
