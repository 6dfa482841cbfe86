/* The whole recording as tables. Processes, threads and counters have the ids of their lanes. */
#include <stdio.h>

#include "export/export.h"
#include "export/spool.h"
#include "export/sql.h"
#include "export/sqlite_schema.h"
#include "export/stacks.h"
#include "export/titles.h"

#define MEMBER(name, count, columns) struct sql_table *name; /* NOLINT(bugprone-macro-parentheses) */
#define CREATE(name, count, columns) "create table " #name "(" columns ");"
#define PREPARE(name, count, columns) tables.name = sql_table(&tables.sql, #name, count);

struct tables {
    struct sql sql;
    struct recording *read;
    struct lanes lanes;
    struct stacks stacks;
    struct spool samples;
    ARRAY(bool) has_label;
    uint64_t last_span; /* the highest id so far */
    TABLES(MEMBER)
};

static void write_value(struct sql_table *table, struct text value)
{
    int64_t number;
    if (text_is_integer(value, &number))
        sql_integer(table, number);
    else
        sql_text(table, value);
}

static void write_optional(struct sql_table *table, struct text text)
{
    if (text.length)
        sql_text(table, text);
    else
        sql_null(table);
}

/* A process and a thread. */
static void write_place(struct sql_table *table, const struct lane *lane)
{
    const struct lane *thread = lane_thread(lane);
    sql_integer(table, lane_process(lane)->index);
    sql_reference(table, thread ? thread->index : 0);
}

static NOINLINE void write_label(struct tables *tables, const struct label *label)
{
    const struct tracepoint *site = label->tracepoint;
    char id[NUMBER_ROOM] = "";
    if (site)
        snprintf(id, sizeof id, "%016lx", site->id);
    ARRAY_REACH(tables->has_label, (size_t)label->index + 1)[label->index] = true;
    sql_integer(tables->label, label->index + 1);
    sql_text(tables->label, text_of(kind_name(label->kind)));
    sql_text(tables->label, *label->domain);
    sql_text(tables->label, *label->name);
    write_optional(tables->label, text_of(id));
    write_optional(tables->label, site ? *site->file : no_text);
    sql_reference(tables->label, site ? site->line : 0);
}

static int64_t label_id(struct tables *tables, const struct label *label)
{
    if (unlikely(label->index >= tables->has_label.count || !tables->has_label.items[label->index]))
        write_label(tables, label);
    return label->index + 1;
}

static void write_span(void *context, const struct slice *slice, const struct span *span)
{
    struct tables *tables = context;
    /* Left to choose an id, SQLite takes the next, and need not search for its place. */
    sql_reference(tables->span, slice->number == tables->last_span + 1 ? 0 : slice->number);
    tables->last_span = MAX(tables->last_span, slice->number);
    sql_integer(tables->span, label_id(tables, span->label));
    write_place(tables->span, slice->lane);
    sql_reference(tables->span, slice->parent);
    sql_integer(tables->span, span->begin);
    sql_integer(tables->span, span->end - span->begin);
    sql_integer(tables->span, (int64_t)span_self(span));
    sql_integer(tables->span, span->recursive);
    sql_integer(tables->span, span->unfinished);
    for (const struct attribute *attribute = span->attributes; attribute; attribute = attribute->next) {
        sql_integer(tables->metadata, (int64_t)slice->number);
        sql_text(tables->metadata, *attribute->key);
        write_value(tables->metadata, attribute->value);
    }
}

static void write_flow(void *context, const struct anchor *from, const struct anchor *to)
{
    struct tables *tables = context;
    sql_integer(tables->flow, (int64_t)from->number);
    sql_integer(tables->flow, (int64_t)to->number);
}

static void write_count(void *context, const struct lane *lane, const struct entry *entry)
{
    struct sql_table *table = ((struct tables *)context)->counter_value;
    sql_integer(table, lane->index);
    sql_integer(table, entry->time);
    sql_number(table, value_number(entry->event->value, lane->type), lane_is_real(lane));
}

static void write_note(void *context, const struct lane *lane, const struct note *note)
{
    struct sql_table *table = ((struct tables *)context)->note;
    write_place(table, lane);
    sql_integer(table, note->time);
    sql_text(table, text_of(note->kind));
    sql_text(table, *note->domain);
    sql_text(table, note->name);
    write_value(table, note->value);
}

static void take_sample(void *context, const struct lane *lane, const struct sample *sample)
{
    struct tables *tables = context;
    spool_add(&tables->samples, 0, stacks_spooled(&tables->stacks, lane->index, sample));
}

static void write_samples(struct tables *tables)
{
    struct spool_reader reader = {&tables->samples, 0};
    struct sql_table *table = tables->sample;
    for (const struct spooled *record; (record = spool_next(&reader));) {
        struct kept_sample sample = stacks_unspooled(&tables->stacks, record);
        const struct sampled_stack *stack = sample.stack;
        sql_integer(table, stack->key.metric->index + 1);
        write_place(table, tables->lanes.all.items[stack->key.owner]);
        if (sample.timed)
            sql_integer(table, record->time);
        else
            sql_null(table);
        sql_number(table, value_number(record->value, sample.type), sample.type == VALUE_DOUBLE);
        sql_integer(table, sample.counted);
        sql_reference(table, stack->key.path);
        sql_integer(table, stack->node);
    }
}

/* What samples refer to. */
static void write_stacks(struct tables *tables)
{
    const struct context *context = &tables->stacks.context;
    ARRAY_EACH (metric, tables->read->sampling->metrics) {
        sql_integer(tables->metric, (*metric)->index + 1);
        sql_text(tables->metric, *(*metric)->name);
        write_optional(tables->metric, *(*metric)->unit);
    }
    for (uint32_t id = 1; id < tables->read->paths.count; id++) {
        const struct path *path = &tables->read->paths.items[id];
        sql_integer(tables->task_path, id);
        sql_reference(tables->task_path, path->parent);
        sql_integer(tables->task_path, label_id(tables, path->label));
    }
    for (uint32_t id = 1; id < context->tree.paths.nodes.count; id++) {
        const struct trie_node *node = &context->tree.paths.nodes.items[id];
        const struct place *place = &context->places.items[node->item];
        sql_integer(tables->frame, id);
        sql_reference(tables->frame, node->parent);
        sql_text(tables->frame, *place->function);
        sql_text(tables->frame, *place->module);
        write_optional(tables->frame, *place->file);
        sql_reference(tables->frame, place->line);
    }
}

static void write_process(struct sql_table *table, const struct lane *lane)
{
    const struct process *process = lane->process;
    sql_integer(table, lane->index);
    sql_integer(table, process->pid);
    sql_text(table, *process->command);
    sql_text(table, *process->arguments);
    sql_text(table, *process->host);
    if (process->rank >= 0)
        sql_integer(table, process->rank);
    else
        sql_null(table);
}

static void write_lane(struct tables *tables, const struct lane *lane)
{
    if (lane->role == LANE_PROCESS) {
        write_process(tables->process, lane);
    } else if (lane->role == LANE_THREAD) {
        sql_integer(tables->thread, lane->index);
        sql_integer(tables->thread, lane->parent->index);
        sql_integer(tables->thread, lane->tid);
        sql_text(tables->thread, *lane->name);
    } else if (lane->role == LANE_COUNTER) {
        sql_integer(tables->counter, lane->index);
        sql_integer(tables->counter, lane->parent->index);
        sql_text(tables->counter, *lane->domain);
        sql_text(tables->counter, *lane->name);
        write_optional(tables->counter, *lane->unit);
    }
}

static void write_fact(struct sql_table *table, struct text key, uint64_t value)
{
    sql_text(table, key);
    sql_number(table, value, false);
}

static void write_recording(struct sql_table *table, const struct recording *recording)
{
    write_fact(table, TEXT("schema"), SCHEMA_VERSION);
    write_fact(table, TEXT("start_unix_ns"), recording->start.wall_ns);
    write_fact(table, TEXT("lost_events"), recording->problems.lost_events);
    write_fact(table, TEXT("stray_ends"), recording->problems.stray_ends);
    ARRAY_EACH (message, recording->problems.messages) {
        sql_text(table, TEXT("problem"));
        sql_text(table, **message);
    }
}

void export_sqlite(struct recording *recording, const struct filter *filter, struct output *output)
{
    struct tables tables = {.read = recording, .samples = {output}};
    if (!sql_open(&tables.sql, output, TABLES(CREATE) VIEWS))
        return;
    TABLES(PREPARE)
    stacks_start(&tables.stacks, recording, filter);
    lanes_read(&tables.lanes, recording, filter,
               &(struct lane_writer){&tables, .sorts = true, .attributes = true, .leave = write_span,
                                     .count = write_count, .note = write_note, .flow = write_flow,
                                     .sample = take_sample, .stop = &output->error});
    stacks_finish(&tables.stacks, true);
    write_samples(&tables);
    write_stacks(&tables);
    for (size_t i = 1; i < tables.lanes.all.count; i++)
        write_lane(&tables, tables.lanes.all.items[i]);
    write_recording(tables.recording, recording);
    sql_close(&tables.sql);
    free(tables.has_label.items);
    spool_free(&tables.samples);
    stacks_free(&tables.stacks);
    lanes_free(&tables.lanes);
}
