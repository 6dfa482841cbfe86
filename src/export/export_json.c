#include "export/export.h"
#include "export/titles.h"
#include "lines/json_flows.h"

struct trace {
    struct out *out;
    struct pool *pool;
    struct json_flows flows;
    struct entry process; /* where events of the process as a whole go */
    bool started;
};

/* Whatever is written first gives its comma up. */
static void drop_first_comma(struct trace *trace, char *first)
{
    if (!trace->started && trace->out->at > first)
        memmove(first, first + 1, (size_t)(--trace->out->at - first));
    trace->started = true;
}

static void write_process(void *context, const struct process *process)
{
    struct trace *trace = context;
    const struct text *title = process_title(trace->pool, process);
    char *first = out_reserve(trace->out, KIB + ESCAPE_ROOM * title->length);
    json_flows_clear(&trace->flows);
    trace->process = (struct entry){.pid = process->unique_pid, .tid = process->pid};
    json_name(trace->out, "process_name", &trace->process, *title);
    drop_first_comma(trace, first);
}

static void write_begin(void *context, const struct span *span, const struct track *)
{
    struct trace *trace = context;
    json_begin(trace->out, span, true);
    if (unlikely(span->has_ids))
        json_flows_begin(&trace->flows, trace->out, span);
}

static void write_end(void *context, const struct span *span, const struct track *)
{
    json_end(((struct trace *)context)->out, span, true);
}

static void write_entry(void *context, const struct entry *entry, const struct track *)
{
    struct trace *trace = context;
    json_entry(trace->out, entry);
    const struct span *task = entry->within;
    if (!task || task_is_drawn(task) || (task->has_ids && !id_is_null(task->id))) {
        json_flows_entry(&trace->flows, trace->out, entry);
        return;
    }
    struct entry outside = *entry; /* no arrow may end in a task that is left out */
    outside.within = nullptr;
    json_flows_entry(&trace->flows, trace->out, &outside);
}

static void write_track(void *context, const struct process *process, const struct track *track)
{
    if (track->name->length)
        json_name(((struct trace *)context)->out, "thread_name",
                  &(struct entry){.pid = process->unique_pid, .tid = track->tid}, *track->name);
}

void export_json(struct recording *recording, const struct filter *filter, struct output *output)
{
    struct trace trace = {&output->out, &recording->pool};
    json_flows_start(&trace.flows, FLOW_LIMIT, nullptr);
    trace.flows.found.late = begins_are_late(filter);
    output_text(output, TEXT("["));
    recording_read(recording, filter,
                   &(struct visitor){&trace, .attributes = true, .process_begin = write_process,
                                     .begin = write_begin, .end = write_end, .entry = write_entry,
                                     .track = write_track, .stop = &output->error});
    char *first = out_reserve(trace.out, KIB);
    json_losses(trace.out, &trace.process, recording->problems.lost_events);
    drop_first_comma(&trace, first);
    output_text(output, TEXT("\n]\n"));
    json_flows_clear(&trace.flows);
}
