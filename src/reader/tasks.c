#include "reader/tasks.h"

#include "reader/clients.h"

void stack_grow(struct stack *stack)
{
    uint32_t old = stack->capacity;
    stack->capacity = MAX(2 * old, 4);
    stack->tasks = memory_resize(stack->tasks, stack->capacity, sizeof *stack->tasks);
    for (uint32_t place = old; place < stack->capacity; place++)
        stack->tasks[place] = (struct span){.kind = KIND_TASK, .pid = stack->pid, .tid = stack->track.tid};
    free(stack->latest);
    stack->latest = memory_get(stack->capacity * sizeof *stack->latest);
    for (uint32_t place = 0; place < stack->depth; place++)
        if (task_is_shown(stack, &stack->tasks[place]))
            stack_link(stack, place);
}

void stack_free(struct stack *stack)
{
    free(stack->tasks);
    free(stack->latest);
    stack->tasks = nullptr;
    stack->latest = nullptr;
    stack->capacity = 0;
}

struct known_path {
    struct {
        uint32_t parent, label;
    } key;
    uint32_t path;
};

uint32_t path_for(struct recording *recording, uint32_t parent, const struct label *label)
{
    if (!recording->paths.count) {
        recording->path_ids = MAP_OF(struct known_path);
        ARRAY_REACH(recording->paths, 1);
    }
    struct known_path *known = map_get(&recording->path_ids, &(struct known_path){{parent, label->index}});
    if (!known->path) {
        known->path = (uint32_t)recording->paths.count;
        *ARRAY_ADD(recording->paths) = (struct path){label, parent};
    }
    return known->path;
}

static NOINLINE uint32_t find_path(struct replay *replay, uint32_t parent, const struct label *label)
{
    struct recording *recording = replay->recording;
    bool full = replay->filter->most_paths && recording->paths.count >= replay->filter->most_paths;
    if (full && !map_find(&recording->path_ids, &(struct known_path){{parent, label->index}}))
        parent = 0;
    return path_for(recording, parent, label);
}

/* Most tasks are in a path that was seen just now. A guess is checked, so any recording may have left it. */
static ALWAYS_INLINE uint32_t limited_path(struct replay *replay, uint32_t parent, const struct label *label)
{
    static thread_local uint32_t guesses[4096];
    uint32_t *guess = &guesses[(parent * 67 + label->index) % COUNT_OF(guesses)];
    const struct path *paths = replay->recording->paths.items;
    if (likely(*guess < replay->recording->paths.count && paths[*guess].label == label &&
               paths[*guess].parent == parent))
        return *guess;
    return *guess = find_path(replay, parent, label);
}

static void announce(struct replay *replay, struct span *span, const struct stack *stack)
{
    span->begin = MAX(span->begin, replay->filter->from);
    if (replay->visitor->begin)
        replay->visitor->begin(replay->visitor->context, span, stack ? &stack->track : nullptr);
}

void stack_announce(struct replay *replay, const struct stack *stack, uint32_t depth)
{
    uint32_t place = depth;
    while (place && !stack->tasks[place - 1].announced)
        place--;
    for (; place < depth; place++) {
        struct span *task = &stack->tasks[place];
        bool shown = task_is_shown(stack, task);
        task->announced = true;
        if (replay->visitor->paths) {
            uint32_t around = place ? task[-1].path : 0;
            task->path = shown ? limited_path(replay, around, task->label) : around;
        }
        if (shown)
            announce(replay, task, stack);
    }
}

uint32_t stack_path(struct replay *replay, struct stack *stack)
{
    uint32_t place = stack->depth;
    while (place && !stack->tasks[place - 1].has_path)
        place--;
    uint32_t path = place ? stack->tasks[place - 1].path : 0;
    for (; place < stack->depth; place++) {
        struct span *task = &stack->tasks[place];
        task->path = path = task_is_shown(stack, task) ? limited_path(replay, path, task->label) : path;
        task->has_path = true;
    }
    return path;
}

void stack_hide(struct stack *stack, uint64_t count)
{
    if (!count)
        return;
    if (stack->depth == stack->capacity)
        stack_grow(stack);
    struct span *hidden = &stack->tasks[stack->depth++];
    hidden->label = nullptr;
    hidden->serial = count;
    hidden->children = 0;
    hidden->selected = stack->depth > 1 && hidden[-1].selected;
    hidden->announced = hidden->has_path = hidden->has_ids = false;
}

/* The time of the tasks inside a hidden one goes to the task around it. */
void stack_pop_hidden(struct replay *replay, struct stack *stack)
{
    struct span *hidden = stack_top(stack);
    if (!hidden)
        replay->recording->problems.stray_ends += !stack->lenient && stack->shown;
    else if (!--hidden->serial && --stack->depth)
        hidden[-1].children = MIN(hidden[-1].children + hidden->children, 2 * TIME_LIMIT - 1);
}

static const struct text *split_value(struct replay *replay, const struct span *span)
{
    struct text key = text_of(replay->filter->split_by), value;
    for (const struct attribute *attribute = span->attributes; attribute; attribute = attribute->next) {
        if (text_equal(*attribute->key, key))
            return pool_intern(&replay->recording->pool, attribute->value);
        if (text_equal(*attribute->key, TEXT("metadata")) && formatted_field(attribute->value, key, &value))
            return pool_intern(&replay->recording->pool, value);
    }
    return nullptr;
}

void span_split(struct replay *replay, struct span *span, const struct stack *stack)
{
    const struct text *value = split_value(replay, span);
    if (!value)
        return;
    if (stack && span->recursive) { /* still, only if the task around it has the same value */
        const struct span *outer = &stack->tasks[span->sibling - 1];
        while (outer->label != span->label)
            outer = &stack->tasks[outer->sibling - 1];
        span->recursive = split_value(replay, outer) == value;
    }
    span->label =
        label_at(replay, span->label->kind, span->domain, span->name, value, span->label->tracepoint);
}

static const struct label *give_label(struct replay *replay, struct span *span)
{
    span->name = client_span_name(replay, span);
    return span->label = label_at(replay, span->kind, span->domain, span->name, nullptr, span->tracepoint);
}

void span_open(struct replay *replay, struct span *span, const struct stack *stack)
{
    const struct span *within = stack_top(stack);
    give_label(replay, span);
    span->selected =
        (span->label->chosen || (within && within->selected)) && span->label->shown && stack->shown;
    span->announced = span->selected && !span->whole && !kind_is_loose(span->kind) &&
                      !replay->filter->min_duration && span->begin >= replay->filter->from &&
                      span->begin <= replay->filter->to;
    if (span->announced)
        announce(replay, span, stack);
}

/* Announces the open tasks that hold the span, and so are sure to be shown. */
static void announce_around(struct replay *replay, const struct span *span, const struct stack *stack)
{
    uint32_t depth = stack->depth;
    for (; depth && !stack->tasks[depth - 1].announced; depth--) {
        const struct span *task = &stack->tasks[depth - 1];
        if (task->label && task->begin <= span->begin)
            break;
    }
    stack_announce(replay, stack, depth);
}

void span_close(struct replay *replay, struct span *span, const struct stack *stack)
{
    const struct filter *filter = replay->filter;
    if (!span->selected || span->end < filter->from || span->begin > filter->to)
        return;
    if (!span->label && !give_label(replay, span)->shown) /* see entries_take_early_sync() */
        return;
    span->end = MIN(span->end, filter->to);
    if (!span->announced) {
        if (!lasts_until(filter, span, span->end))
            return;
        if (stack && kind_is_loose(span->kind))
            announce_around(replay, span, stack);
        announce(replay, span, stack);
    }
    if (span->attributes && filter->split_by)
        span_split(replay, span, stack);
    if (replay->visitor->end)
        replay->visitor->end(replay->visitor->context, span, stack ? &stack->track : nullptr);
}
