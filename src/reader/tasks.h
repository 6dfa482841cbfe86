/* The stack of open tasks: nesting, self time, recursion, and the filters that apply to spans.
 * Pushing and popping are inline, since the reader does little else for most of a large recording. */
#pragma once

#include "reader/replay.h"

void stack_grow(struct stack *stack);
/* Delivers the begins of the shown tasks among the lowest `depth` that have not had theirs. */
void stack_announce(struct replay *replay, const struct stack *stack, uint32_t depth);
/* The path of a task with that label inside the path `parent`. */
uint32_t path_for(struct recording *recording, uint32_t parent, const struct label *label);
/* The path of the shown tasks that are open. It costs only as much as has changed since the last call. */
uint32_t stack_path(struct replay *replay, struct stack *stack);
void stack_hide(struct stack *stack, uint64_t count);
void stack_pop_hidden(struct replay *replay, struct stack *stack);
void stack_free(struct stack *stack);
/* Gives the span the label for its value of the --by key. */
void span_split(struct replay *replay, struct span *span, const struct stack *stack);
/* Settles what a task with ids or attributes holds, once it is delivered. */
void task_release(struct replay *replay, struct span *task);

/* For spans outside the stack. `stack` is that of the calling thread, or NULL. */
void span_open(struct replay *replay, struct span *span, const struct stack *stack);
void span_close(struct replay *replay, struct span *span, const struct stack *stack);

static ALWAYS_INLINE struct span *stack_top(const struct stack *stack)
{
    return stack->depth ? &stack->tasks[stack->depth - 1] : nullptr;
}

static ALWAYS_INLINE bool task_is_shown(const struct stack *stack, const struct span *task)
{
    return task->selected && task->label && task->label->shown && stack->shown;
}

/* Whether --min-duration lets the span through if it ends then. */
static ALWAYS_INLINE bool lasts_until(const struct filter *filter, const struct span *span, int64_t end)
{
    return end - MAX(span->begin, filter->from) >= filter->min_duration;
}

static ALWAYS_INLINE const struct label *task_label(struct replay *replay, uint64_t domain, uint64_t name)
{
    struct string spare = {},
                  *string = likely(name < replay->strings.count) ? &replay->strings.items[name] : &spare;
    if (unlikely(!string->label || string->domain != domain)) {
        string->label = label_at(replay, KIND_TASK, domain_text(replay, domain), string_text(replay, name),
                                 nullptr, string_tracepoint(replay, name));
        string->domain = domain;
    }
    return string->label;
}

/* Chains the task at `place` to the others whose label hashes alike. */
static ALWAYS_INLINE void stack_link(struct stack *stack, uint32_t place)
{
    struct span *task = &stack->tasks[place];
    uint32_t *latest = &stack->latest[task->label->index & (stack->capacity - 1)],
             same = task->sibling = *latest;
    while (unlikely(same) && stack->tasks[same - 1].label != task->label)
        same = stack->tasks[same - 1].sibling;
    task->recursive = same;
    *latest = place + 1;
}

/* In both, `unfiltered` promises that every task is shown and in the window, which saves the tests.
 * `ids` is NULL or the event that has them. */
static ALWAYS_INLINE void stack_push(struct replay *replay, struct stack *stack, const struct label *label,
                                     int64_t time, const struct event *ids, bool unfiltered)
{
    if (unlikely(stack->depth == stack->capacity))
        stack_grow(stack);
    uint32_t place = stack->depth++;
    struct span *task = &stack->tasks[place];
    task->begin = time;
    task->children = 0;
    task->label = label;
    task->domain = label->domain;
    task->name = label->name;
    task->selected = unfiltered || label->chosen || (place && task[-1].selected);
    task->announced = false;
    task->has_ids = ids;
    task->has_path = false;
    if (ids) {
        task->id = ids->id;
        task->parent = ids->other;
    }
    if (!unfiltered && !task_is_shown(stack, task))
        return;
    stack_link(stack, place);
    if (!unfiltered &&
        (replay->filter->min_duration || time < replay->filter->from || time > replay->filter->to))
        return;
    if (unlikely(replay->visitor->paths || (place && !task[-1].announced))) {
        stack_announce(replay, stack, stack->depth);
        return;
    }
    task->announced = true;
    if (replay->visitor->begin)
        replay->visitor->begin(replay->visitor->context, task, &stack->track);
}

static ALWAYS_INLINE void stack_pop(struct replay *replay, struct stack *stack, int64_t time, bool unfiltered)
{
    struct span *task = stack_top(stack);
    const int64_t from = unfiltered ? INT64_MIN : replay->filter->from,
                  to = unfiltered ? INT64_MAX : replay->filter->to;
    if (unlikely(!task || !task->label)) {
        stack_pop_hidden(replay, stack);
        return;
    }
    time = MAX(time, task->begin);
    bool in_window = time >= from && task->begin <= to;
    task->end = MIN(time, to);
    if (unfiltered || task_is_shown(stack, task)) {
        stack->latest[task->label->index & (stack->capacity - 1)] = task->sibling;
        if (!unfiltered && !task->announced && in_window && lasts_until(replay->filter, task, task->end))
            stack_announce(replay, stack, stack->depth);
        if (!unfiltered && task->attributes && replay->filter->split_by)
            span_split(replay, task, stack);
        if (likely(unfiltered || task->announced) && replay->visitor->end)
            replay->visitor->end(replay->visitor->context, task, &stack->track);
    }
    if (unlikely(task->attributes || task->has_ids))
        task_release(replay, task);
    if (--stack->depth && in_window)
        task[-1].children = MIN(task[-1].children + (task->end - MAX(task->begin, from)), 2 * TIME_LIMIT - 1);
}
