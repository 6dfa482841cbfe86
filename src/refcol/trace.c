/* A plain task touches only its thread's stack, and takes no lock. Everything else runs under the guard. */
#include "refcol/trace.h"

#include "base/memory.h"
#include "format/record.h"
#include "lines/json_flows.h"
#include "os/clock.h"
#include "recorder/guest.h"
#include "recorder/names.h"

enum { REMEMBERED_IDS = 8192 };

struct track {
    uint64_t key; /* its name's id */
    struct stack *stack;
};

static struct pairing pairing;
static struct json_flows flows;
static struct map tracks;
static volatile bool changing; /* any of the three, or what hangs on them */

static void set_changing(bool now)
{
    SIGNAL_FENCE();
    changing = now;
    SIGNAL_FENCE();
}

static const struct text *intern(void *, struct text text)
{
    const struct name *name = names_add_guarded(NAME_TEXT, text, nullptr, nullptr);
    return name ? &name->text : nullptr;
}

void trace_start(void)
{
    pairing = (struct pairing){.intern = intern};
    pairing_start(&pairing);
    json_flows_start(&flows, REMEMBERED_IDS, memory_get(FLOW_BITS / 8));
    tracks = MAP_OF(struct track);
    set_changing(false);
}

bool trace_is_torn(void)
{
    return changing;
}

void trace_thread_forget(struct tracer *tracer)
{
    tracer->track = nullptr;
    tracer->pairing = (struct pairing_thread){};
}

void trace_thread_end(struct tracer *tracer)
{
    set_changing(true);
    pairing_end_thread(&pairing, &tracer->pairing, 0, 0);
    set_changing(false);
    while (tracer->own.depth)
        attributes_free(&tracer->own.tasks[--tracer->own.depth].attributes);
    if (tracer->own.tasks)
        memory_put(tracer->own.tasks, tracer->own.capacity * sizeof(struct span));
}

static bool make_room(struct stack *stack, size_t more, bool nested)
{
    if (stack->tasks && stack->depth + more <= stack->capacity)
        return true;
    size_t capacity = 2 * (stack->depth + more) + 4;
    struct span *tasks = memory_get(capacity * sizeof *tasks);
    if (!tasks)
        return false;
    if (stack->tasks)
        memcpy(tasks, stack->tasks, stack->depth * sizeof *tasks);
    if (stack->tasks && !nested)
        memory_put(stack->tasks, stack->capacity * sizeof *tasks);
    stack->tasks = tasks;
    stack->capacity = capacity;
    return true;
}

static struct span *innermost(const struct stack *stack)
{
    return stack->depth ? &stack->tasks[stack->depth - 1] : nullptr;
}

/* The depth grows before the task is filled in and shrinks after it is read, so a signal handler's tasks go
 * above it. A place above the depth never has attributes. */
static struct span *push(struct stack *stack, struct out *out, const struct entry *entry)
{
    struct span *task = &stack->tasks[stack->depth];
    task->kind = KIND_NONE;
    SIGNAL_FENCE();
    stack->depth++;
    SIGNAL_FENCE();
    task->begin = entry->time;
    task->domain = entry->domain;
    SIGNAL_FENCE(); /* or one wide load of the two would wait for both their stores */
    task->name = entry->name;
    task->pid = entry->pid;
    task->tid = entry->tid;
    task->id = entry->event->id;
    task->parent = entry->event->other;
    task->has_ids = !id_is_null(task->id) || !id_is_null(task->parent);
    SIGNAL_FENCE();
    task->kind = KIND_TASK;
    json_begin(out, task, false);
    return task;
}

static void pop(struct stack *stack, struct out *out, const struct entry *entry)
{
    struct span *task = innermost(stack);
    if (!task)
        return;
    task->end = MAX(entry->time, task->begin);
    if (task->kind == KIND_TASK) /* and not one that a pause hid */
        json_end(out, task, false);
    if (task->attributes)
        attributes_free(&task->attributes);
    SIGNAL_FENCE();
    stack->depth--;
}

static void set_track(struct tracer *tracer, struct out *out, struct entry *entry)
{
    struct track *track = entry->event->name ? map_get(&tracks, &entry->event->name) : nullptr;
    if (track && !track->stack && (track->stack = memory_get(sizeof *track->stack))) {
        entry->tid = track->stack->tid = FIRST_TRACK_TID + (uint32_t)entry->event->name;
        json_name(out, "thread_name", entry, *entry->name);
    }
    tracer->track = track ? track->stack : nullptr;
}

static void write_whole(struct out *out, const struct entry *entry)
{
    struct span span = span_of_whole(entry);
    json_begin(out, &span, false);
    json_flows_begin(&flows, out, &span);
}

static void write_paired(struct tracer *tracer, struct out *out, struct entry *entry)
{
    pairing_feed(&pairing, &tracer->pairing, entry);
    if (entry->closed) {
        char address[NUMBER_ROOM];
        struct text object = hex_text(address, pairing_object(entry->closed));
        if (entry->closed->kind >= KIND_WAIT && !entry->closed->name->length)
            entry->closed->name = &object;
        if (kind_is_loose(entry->closed->kind))
            json_begin(out, entry->closed, false);
        json_end(out, entry->closed, false);
        pairing_release(entry->closed);
    }
    if (entry->opened && !kind_is_loose(entry->opened->kind))
        json_begin(out, entry->opened, false);
    json_entry(out, entry);
    json_flows_entry(&flows, out, entry);
}

static void trace_guarded(struct tracer *tracer, struct out *out, struct entry *entry, bool nested)
{
    const struct event *event = entry->event;
    const struct record_info *info = event_info(event);
    struct stack *stack = tracer->track ? tracer->track : &tracer->own;
    struct span *task = innermost(stack);
    if (info->action == DO_THREAD_NAME) {
        json_name(out, "thread_name", entry, event->data);
        return;
    }
    entry->tid = stack->tid;
    entry->within = task = task && task->kind == KIND_TASK ? task : nullptr;
    if (!event->at && !event->at_ns) /* read again, in the order of the guard */
        entry->time = (int64_t)clock_monotonic();

    if (info->action == DO_PUSH && make_room(stack, 1, nested)) {
        json_flows_begin(&flows, out, push(stack, out, entry));
    } else if (info->action == DO_POP) {
        pop(stack, out, entry);
    } else if (info->action == DO_HIDE && make_room(stack, event->value, nested)) {
        for (uint64_t i = 0; i < event->value; i++)
            stack->tasks[stack->depth++].kind = KIND_NONE;
    } else if (info->action == DO_TRACK) {
        set_track(tracer, out, entry);
    } else if (info->action == DO_WHOLE) {
        write_whole(out, entry);
    } else {
        write_paired(tracer, out, entry);
    }
    if (info->flags & IS_FORMATTED && (task = id_is_null(event->id) ? task : pairing_find(&pairing, entry)))
        attributes_set(&task->attributes, entry);
}

void trace_entry(struct tracer *tracer, struct out *out, struct entry *entry, bool nested)
{
    struct guard guard;
    if (!guard_enter(&guard))
        return;
    set_changing(true);
    trace_guarded(tracer, out, entry, nested);
    set_changing(false);
    guard_leave(&guard);
}

bool trace_plain_task(struct tracer *tracer, struct out *out, const struct entry *entry)
{
    struct stack *own = &tracer->own;
    if (tracer->track)
        return false;
    if (record_is_plain_begin(entry->event) && own->depth < own->capacity)
        push(own, out, entry);
    else if (entry->event->type == REC_TASK_END && own->depth && !innermost(own)->attributes)
        pop(own, out, entry);
    else
        return false;
    return true;
}
