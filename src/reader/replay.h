/* The state of reading one process, shared by the reader's files. */
#pragma once

#include "format/record.h"
#include "pairing/pairing.h"
#include "reader/calls.h"
#include "reader/code.h"
#include "reader/reader.h"
#include "reader/timeline.h"

struct stack {
    struct track track;
    uint32_t pid;
    bool shown; /* --thread lets it through */
    bool has_own_name;
    bool lenient; /* it may end tasks whose begins we never saw */
    /* Tasks that a pause hid, or that lie in skipped chunks, have no label and `serial` counts them. */
    struct span *tasks;
    uint32_t depth, capacity;
    uint32_t *latest; /* for each hash of a label, the innermost shown task with it, plus one */
    struct pairing_thread pairing;
    int64_t last_time; /* of the thread's last call, once that is read */
    /* XPTI stopped early in this process, and has this many spans here. No record may then be passed over. */
    uint32_t cuttable;
    int64_t previous_time; /* of the thread's last record, while it has any */
    struct stack *beside;  /* the next track of a queue, for kernels that overlap those of this one */
    uint32_t creator;      /* the call that created the thread, or 0 */
};

struct string {
    const struct text *text;
    /* The label of the latest task with this name, and the id of its domain. */
    const struct label *label;
    uint64_t domain;
};

struct replay {
    struct recording *recording;
    const struct filter *filter;
    const struct visitor *visitor;
    bool attributes;

    struct process process;
    struct pool scratch; /* freed with the process */
    struct index index;
    struct timeline timeline;
    ARRAY(struct string) strings;
    ARRAY(const struct tracepoint *) tracepoints; /* by string, or NULL */
    ARRAY(const struct text *) domains;
    uint64_t xpti_stop;      /* in ticks, or 0 */
    ARRAY(bool) overlapping; /* by domain: its XPTI spans do not nest */
    ARRAY(struct stack *) stacks;
    struct map tracks;               /* the program's own, by name */
    struct map task_ids;             /* where open tasks are, by id */
    struct map early_data;           /* metadata for ids whose tasks have yet to begin */
    struct map groups, better_names; /* of clients.c */
    struct map contexts;             /* of contexts.c */
    struct pairing pairing;
    struct code_map code;
    struct calls calls;
    struct stack *calling; /* the thread whose record is being handled, or NULL */
    int64_t last_time;
};

/* names.c */
void names_load(struct replay *replay);
const struct text *string_text(const struct replay *replay, uint64_t id);
const struct text *domain_text(const struct replay *replay, uint64_t id);
/* NULL unless the string is a tracepoint's. */
const struct tracepoint *string_tracepoint(const struct replay *replay, uint64_t id);
/* These two find or add an equal one. The model's texts are of the recording's pool. */
const struct tracepoint *tracepoint_like(struct recording *recording, struct tracepoint model);
const struct label *label_like(struct recording *recording, const struct filter *filter,
                               const struct label *model);
const struct label *label_at(struct replay *replay, enum kind kind, const struct text *domain,
                             const struct text *name, const struct text *detail,
                             const struct tracepoint *tracepoint);

static inline const struct label *label_for(struct replay *replay, enum kind kind, const struct text *domain,
                                            const struct text *name, const struct text *detail)
{
    return label_at(replay, kind, domain, name, detail, nullptr);
}

/* Whether a comma-separated list has that number, a range with it, or a glob for `name`. NULL has all. */
bool list_has(const char *list, int64_t number, const struct text *name);

/* entries.c */
void entries_start(struct replay *replay);
struct stack *stack_new(struct replay *replay, uint32_t tid);
void stack_name(struct replay *replay, struct stack *thread, const struct event *event);
/* Ends the open tasks as unfinished. */
void stack_abandon(struct replay *replay, struct stack *stack, int64_t time);
/* Handles one record of `thread`, whose tasks go to `*current`. */
void entries_take(struct replay *replay, struct stack *thread, struct stack **current, struct event *event,
                  int64_t time);
/* The same for a sync call before the window, with no --task. Its spans get labels only if they last. */
void entries_take_early_sync(struct replay *replay, struct stack *thread, const struct glance *call,
                             int64_t time);
void entries_finish(struct replay *replay);

/* merge.c */
void merge_threads(struct replay *replay);
