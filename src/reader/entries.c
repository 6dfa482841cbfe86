/* Turns one decoded record into an entry, and does what its action says. */
#include "reader/clients.h"
#include "reader/contexts.h"
#include "reader/openmp.h"
#include "reader/tasks.h"
#include "reader/xpti.h"

struct known_track {
    const struct text *key;
    struct stack *stack;
};

struct task_place {
    struct id key;
    struct stack *stack;
    uint32_t place;
};

struct early_data {
    struct id key;
    struct attribute *attributes;
};

static const struct text *intern(void *context, struct text text)
{
    return pool_intern(&((struct replay *)context)->recording->pool, text);
}

static void retire(void *context, struct span *span)
{
    struct replay *replay = context;
    span_close(replay, span, replay->calling);
}

void entries_start(struct replay *replay)
{
    replay->pairing = (struct pairing){.intern = intern, .retire = retire, .context = replay};
    pairing_start(&replay->pairing);
    /* Its parent may have begun what a forked child ends. */
    replay->pairing.saw_pause = replay->index.header.flags & PROCESS_FORKED;
    replay->tracks = MAP_OF(struct known_track);
    replay->task_ids = MAP_OF(struct task_place);
    replay->early_data = MAP_OF(struct early_data);
    clients_start(replay);
}

static void set_name(const struct replay *replay, struct stack *stack, const struct text *name)
{
    stack->track.name = name;
    stack->shown = list_has(replay->filter->threads, stack->track.tid, name);
}

struct stack *stack_new(struct replay *replay, uint32_t tid)
{
    struct stack *stack = pool_get(&replay->scratch, sizeof *stack);
    stack->track = (struct track){.index = (uint32_t)replay->stacks.count, .tid = tid};
    stack->pid = replay->process.unique_pid;
    set_name(replay, stack, &no_text);
    return *ARRAY_ADD(replay->stacks) = stack;
}

void stack_name(struct replay *replay, struct stack *thread, const struct event *event)
{
    if (event->type == REC_THREAD_START && thread->has_own_name)
        return;
    thread->has_own_name = event->type != REC_THREAD_START;
    set_name(replay, thread, intern(replay, event->data));
}

static struct stack *track_new(struct replay *replay, uint64_t number, const struct text *name)
{
    struct stack *stack = stack_new(replay, FIRST_TRACK_TID + (uint32_t)number % FIRST_TRACK_TID);
    set_name(replay, stack, name);
    return stack;
}

static struct stack *track_named(struct replay *replay, uint64_t string)
{
    const struct text *name = string_text(replay, string);
    struct known_track *known = map_get(&replay->tracks, &name);
    if (!known->stack)
        known->stack = track_new(replay, string, name);
    return known->stack;
}

/* The first of the queue's tracks that is free from `begin` on. They are numbered past the strings. */
static struct stack *track_of_queue(struct replay *replay, const struct entry *kernel, int64_t begin)
{
    enum { TRACK_LIMIT = 256 };
    struct stack *stack = track_named(replay, kernel->event->label);
    for (int number = 2; stack->capacity && stack->last_time > begin && number <= TRACK_LIMIT; number++) {
        if (!stack->beside)
            stack->beside =
                track_new(replay, replay->strings.count + replay->stacks.count,
                          pool_format(&replay->recording->pool, "%s (%d)", kernel->label->data, number));
        stack = stack->beside;
    }
    return stack;
}

static struct attribute *take_early_data(struct replay *replay, struct id id)
{
    struct early_data *early = map_find(&replay->early_data, &id);
    struct attribute *attributes = early ? early->attributes : nullptr;
    if (early)
        map_remove(&replay->early_data, early);
    return attributes;
}

/* For the innermost span, which is no plain task. Only a few tasks can lie between two such. */
static void note_waiting(struct stack *stack)
{
    enum { REACH = 16 };
    struct span *span = stack_top(stack);
    span->in_wait = false;
    for (uint32_t below = 1; below < MIN(stack->depth, REACH); below++) {
        const struct span *outer = span - below;
        if (outer->label && outer->label->kind != KIND_TASK) {
            span->in_wait = outer->in_wait || outer->label->kind == KIND_WAIT;
            return;
        }
    }
}

static void begin_task(struct replay *replay, struct stack *stack, struct entry *entry)
{
    const struct event *event = entry->event;
    if (event->address)
        entry->name = code_name(&replay->code, event->address);
    const struct text *name = client_task_name(replay, entry);
    enum kind kind = event_info(event)->kind;
    const struct label *label = name == entry->name && !event->address && kind == KIND_TASK
                                    ? task_label(replay, event->domain, event->name)
                                    : label_at(replay, kind, entry->domain, name, nullptr, entry->tracepoint);
    stack_push(replay, stack, label, entry->time,
               id_is_null(event->id) && id_is_null(event->other) ? nullptr : event, false);
    if (kind != KIND_TASK)
        note_waiting(stack);
    if (replay->attributes && !id_is_null(event->id)) {
        *(struct task_place *)map_get(&replay->task_ids, &event->id) =
            (struct task_place){event->id, stack, stack->depth - 1};
        stack_top(stack)->attributes = take_early_data(replay, event->id);
    }
}

void task_release(struct replay *replay, struct span *task)
{
    attributes_free(&task->attributes);
    struct task_place *known = task->has_ids ? map_find(&replay->task_ids, &task->id) : nullptr;
    if (known && &known->stack->tasks[known->place] == task)
        map_remove(&replay->task_ids, known);
}

/* Where the metadata belongs, or NULL if it describes no span. */
static struct attribute **attributes_for(struct replay *replay, struct span *task, const struct entry *entry)
{
    enum { EARLY_LIMIT = 1 << 16 };
    const struct event *event = entry->event;
    if (id_is_null(event->id) || (task && task->has_ids && id_equal(task->id, event->id)))
        return task ? &task->attributes : nullptr;
    const struct task_place *known = map_find(&replay->task_ids, &event->id);
    struct span *span = known ? &known->stack->tasks[known->place] : pairing_find(&replay->pairing, entry);
    if (span)
        return &span->attributes;
    return replay->early_data.count < EARLY_LIMIT
               ? &((struct early_data *)map_get(&replay->early_data, &event->id))->attributes
               : nullptr;
}

static void take_metadata(struct replay *replay, struct span *task, struct entry *entry)
{
    uint64_t scope = entry->event->value;
    if ((scope != SCOPE_UNKNOWN && scope != SCOPE_TASK) || openmp_is_metadata(entry))
        entry->within = task = nullptr;
    struct attribute **attributes = replay->attributes ? attributes_for(replay, task, entry) : nullptr;
    if (attributes)
        attributes_set(attributes, entry);
}

static void take_paired(struct replay *replay, struct stack *thread, const struct stack *stack,
                        struct entry *entry)
{
    pairing_feed(&replay->pairing, &thread->pairing, entry);
    if (entry->closed) {
        xpti_describe(replay, entry->closed, entry->event);
        span_close(replay, entry->closed, kind_is_loose(entry->closed->kind) ? stack : nullptr);
        entry->selected |= entry->closed->selected;
    }
    if (entry->opened) {
        if (replay->attributes && !id_is_null(entry->opened->id))
            entry->opened->attributes = take_early_data(replay, entry->opened->id);
        xpti_describe(replay, entry->opened, entry->event);
        span_open(replay, entry->opened, stack);
        entry->selected |= entry->opened->selected;
    }
}

static void take_whole(struct replay *replay, const struct stack *stack, struct entry *entry)
{
    struct span span = span_of_whole(entry);
    xpti_describe(replay, &span, entry->event);
    span_open(replay, &span, stack);
    span_close(replay, &span, stack);
    attributes_free(&span.attributes);
    entry->selected |= span.selected;
}

/* A kernel is recorded after its end, by whichever thread learns of it, and is a task of its queue's track.
 */
static void take_kernel(struct replay *replay, struct entry *entry)
{
    struct entry begin = *entry;
    begin.time = MAX(entry->time - (int64_t)MIN(entry->event->size, TIME_LIMIT), -TIME_LIMIT);
    struct stack *stack = track_of_queue(replay, entry, begin.time);
    begin_task(replay, stack, &begin);
    entry->selected = stack_top(stack)->selected;
    entry->within = nullptr;
    stack_pop(replay, stack, entry->time, false);
    stack->last_time = entry->time;
}

static void act(struct replay *replay, struct stack *thread, struct stack **current, struct entry *entry)
{
    const struct event *event = entry->event;
    struct stack *stack = *current;
    struct span *top = stack_top(stack), *task = top && top->label ? top : nullptr;
    entry->within = task;
    entry->selected = !replay->filter->task || (top && top->selected);
    switch (event_info(event)->action) {
    case DO_PUSH:
        begin_task(replay, stack, entry);
        entry->within = nullptr;
        entry->selected = stack_top(stack)->selected;
        break;
    case DO_POP: /* a compact end has no domain */
        entry->domain = task ? task->domain : entry->domain;
        entry->selected &= task || !top;
        entry->within = nullptr;
        if (task)
            xpti_describe(replay, task, event);
        stack_pop(replay, stack, entry->time, false);
        break;
    case DO_HIDE:
        entry->within = nullptr;
        stack_hide(stack, event->value);
        break;
    case DO_WHOLE:
        if (event->type == REC_KERNEL)
            take_kernel(replay, entry);
        else
            take_whole(replay, stack, entry);
        break;
    case DO_METADATA:
        take_metadata(replay, task, entry);
        break;
    case DO_FORGET:
        attributes_free(&(struct attribute *){take_early_data(replay, event->id)});
        break;
    case DO_THREAD_NAME:
        if (!replay->filter->threads) /* or else its last name is known already */
            stack_name(replay, thread, event);
        break;
    case DO_TRACK:
        *current = event->name ? track_named(replay, event->name) : thread;
        break;
    case DO_CODE:
        code_take(&replay->code, entry);
        break;
    case DO_PROBLEM:
        recording_problem(replay->recording, "%.*s", (int)MIN(event->data.length, KIB), event->data.data);
        break;
    default:
        take_paired(replay, thread, stack, entry);
    }
}

static void deliver(struct replay *replay, const struct stack *stack, const struct entry *entry)
{
    const struct filter *filter = replay->filter;
    enum action action = event_info(entry->event)->action;
    bool shown = entry->selected && stack->shown && entry->time >= filter->from &&
                 entry->time <= filter->to &&
                 (!filter->domains || label_for(replay, KIND_NONE, entry->domain, &no_text, nullptr)->shown);
    if ((action == DO_COUNTER || action == DO_CONTEXT) && filter_is_set(filter))
        contexts_take(replay, entry, &stack->track, shown);
    if (shown)
        replay->visitor->entry(replay->visitor->context, entry, &stack->track);
}

void entries_take(struct replay *replay, struct stack *thread, struct stack **current, struct event *event,
                  int64_t time)
{
    const struct timeline *timeline = &replay->timeline;
    const struct stack *stack = *current;
    if (event->at_ns || event->at)
        time =
            event->at_ns ? timeline_time_of_ns(timeline, event->at_ns) : timeline_time(timeline, event->at);
    replay->last_time = MAX(replay->last_time, time);
    if (!xpti_take(replay, *current, event, time))
        return;
    if (event_info(event)->action == DO_SAMPLING) {
        calls_take(replay, thread, *current, event, time);
        return;
    }
    struct entry entry = {event,
                          time,
                          event->since ? timeline_time(timeline, event->since) : 0,
                          stack->pid,
                          stack->track.tid,
                          domain_text(replay, event->domain),
                          string_text(replay, event->name),
                          string_text(replay, event->label),
                          string_tracepoint(replay, event->name)};
    uint64_t scratch[4];
    replay->calling = thread;
    clients_take(replay, &entry, event, scratch);
    act(replay, thread, current, &entry);
    if (replay->visitor->entry)
        deliver(replay, stack, &entry);
    if (entry.closed)
        pairing_release(entry.closed);
}

void entries_take_early_sync(struct replay *replay, struct stack *thread, const struct glance *call,
                             int64_t time)
{
    struct event event = {call->type, .address = call->address};
    struct entry entry = {
        &event, time, .pid = thread->pid, .tid = thread->track.tid, .domain = &no_text, .name = &no_text};
    replay->calling = thread;
    pairing_feed(&replay->pairing, &thread->pairing, &entry);
    if (entry.opened)
        entry.opened->selected = thread->shown;
    if (entry.closed)
        pairing_release(entry.closed);
}

void stack_abandon(struct replay *replay, struct stack *stack, int64_t time)
{
    for (struct span *task; (task = stack_top(stack));) {
        task->serial = 1; /* however many hidden tasks it stands for */
        task->unfinished = true;
        stack_pop(replay, stack, time, false);
        task->unfinished = false;
    }
}

void entries_finish(struct replay *replay)
{
    const struct visitor *visitor = replay->visitor;
    ARRAY_EACH (stack, replay->stacks) {
        replay->calling = *stack;
        xpti_cut(replay, *stack, replay->last_time);
        stack_abandon(replay, *stack, replay->last_time);
        pairing_end_thread(&replay->pairing, &(*stack)->pairing, (*stack)->last_time, replay->last_time);
        stack_free(*stack);
    }
    replay->calling = nullptr;
    pairing_end(&replay->pairing, replay->last_time);
    replay->process.end = replay->last_time;
    if (!replay->index.damaged && !replay->index.live)
        replay->recording->problems.stray_ends += replay->pairing.stray_ends;
    ARRAY_EACH (stack, replay->stacks)
        if (visitor->track && (*stack)->shown)
            visitor->track(visitor->context, &replay->process, &(*stack)->track);

    MAP_EACH (struct early_data, early, &replay->early_data)
        attributes_free(&early->attributes);
    struct map *maps[] = {&replay->tracks, &replay->task_ids,     &replay->early_data,
                          &replay->groups, &replay->better_names, &replay->contexts};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_clear(maps[i]);
    free(replay->overlapping.items);
}
