/* One row for each span, counter value, note and sample, as RFC 4180 has it but for plain line feeds. */
#include "export/export.h"
#include "export/stacks.h"
#include "export/titles.h"

/* Cells that many rows share. */
struct cells {
    char *data;
    size_t length;
};

typedef ARRAY(struct cells) cell_cache;

struct sheet {
    struct output *output;
    cell_cache labels, lanes;
    ARRAY(char) metadata;
    struct lanes read;
    struct stacks stacks;
    struct spool samples; /* which wait for the names of their functions */
};

enum { ROW_ROOM = 8 * NUMBER_ROOM };

static size_t cell_room(struct text text)
{
    return ESCAPE_ROOM * text.length + NUMBER_ROOM;
}

/* A spreadsheet would take a cell that starts with one of these for a formula, quoted or not. Integers are
 * safe. */
static bool looks_like_formula(struct text text)
{
    int64_t number;
    size_t first = 0;
    while (first < text.length && text.data[first] == ' ')
        first++;
    return first < text.length && memchr("=+-@", text.data[first], 4) && !text_is_integer(text, &number);
}

/* Writes a comma, and the text in quotes if it needs them. Spreadsheets also split at semicolons. */
static char *put_cell(char *at, struct text text)
{
    char *start = PUT(at, ","),
         *end = put_printable(looks_like_formula(text) ? PUT(start, "'") : start, text);
    size_t quotes = 0;
    bool plain = true;
    for (const char *each = start; each < end; each++) {
        quotes += *each == '"';
        plain &= *each != '"' && *each != ',' && *each != ';';
    }
    if (plain)
        return end;
    char *last = end + quotes + 1, *to = last;
    for (*to = '"'; end > start;)
        if ((*--to = *--end) == '"')
            *--to = '"';
    *start = '"';
    return last + 1;
}

static size_t subject_room(struct text domain, struct text name)
{
    return NUMBER_ROOM + cell_room(domain) + cell_room(name);
}

static char *put_subject(char *at, const char *kind, struct text domain, struct text name)
{
    return put_cell(put_cell(put_string(at, kind), domain), name);
}

static void keep(struct cells *cells, const char *end)
{
    cells->length = (size_t)(end - cells->data);
    cells->data = memory_resize(cells->data, cells->length, 1);
}

static void take_lane(void *context, const struct lane *lane)
{
    struct sheet *sheet = context;
    const struct process *process = lane->process;
    const struct lane *thread = lane_thread(lane);
    struct cells *cells = &ARRAY_REACH(sheet->lanes, (size_t)lane->index + 1)[lane->index];
    struct text name = thread ? *thread->name : no_text;
    char *at = cells->data =
        memory_resize(cells->data, ROW_ROOM + cell_room(*process->host) + cell_room(name), 1);
    at = put_unsigned(PUT(put_unsigned(PUT(at, ","), process->unique_pid), ","), process->pid);
    at = PUT(put_cell(at, *process->host), ",");
    at = PUT(process->rank >= 0 ? put_signed(at, process->rank) : at, ",");
    keep(cells, PUT(put_cell(thread ? put_unsigned(at, thread->tid) : at, name), ","));
}

static NOINLINE void meet_label(struct sheet *sheet, const struct label *label)
{
    struct cells *cells = &ARRAY_REACH(sheet->labels, (size_t)label->index + 1)[label->index];
    cells->data = memory_get(subject_room(*label->domain, *label->name));
    keep(cells, put_subject(cells->data, kind_name(label->kind), *label->domain, *label->name));
}

/* As key=value, with " | " between. */
static NOINLINE struct text join_metadata(struct sheet *sheet, const struct attribute *attribute)
{
    size_t length = 0;
    for (; attribute; attribute = attribute->next) {
        char *all =
            ARRAY_REACH(sheet->metadata, length + attribute->key->length + attribute->value.length + 4);
        char *at =
            put_bytes(length ? PUT(all + length, " | ") : all, attribute->key->data, attribute->key->length);
        length = (size_t)(put_bytes(PUT(at, "="), attribute->value.data, attribute->value.length) - all);
    }
    return (struct text){sheet->metadata.items, length};
}

static void write_span(void *context, const struct slice *slice, const struct span *span)
{
    struct sheet *sheet = context;
    if (unlikely(span->label->index >= sheet->labels.count || !sheet->labels.items[span->label->index].data))
        meet_label(sheet, span->label);
    const struct cells *label = &sheet->labels.items[span->label->index],
                       *lane = &sheet->lanes.items[slice->lane->index];
    struct text metadata = unlikely(span->attributes) ? join_metadata(sheet, span->attributes) : no_text;
    char *at = output_reserve(sheet->output, ROW_ROOM + label->length + lane->length + cell_room(metadata));
    at = put_signed(put_bytes(put_bytes(at, label->data, label->length), lane->data, lane->length),
                    span->begin);
    at = put_unsigned(PUT(put_unsigned(PUT(at, ","), span_duration(span)), ","), span_self(span));
    at = put_unsigned(PUT(put_unsigned(PUT(at, ","), span->recursive), ","), span->unfinished);
    sheet->output->out.at = PUT(metadata.length ? put_cell(at, metadata) : PUT(at, ","), "\n");
}

/* Returns where the comma before the value goes. */
static char *put_point(struct sheet *sheet, const struct lane *lane, const struct note *note, bool timed)
{
    const struct cells *where = &sheet->lanes.items[lane->index];
    char *at = output_reserve(sheet->output, ROW_ROOM + subject_room(*note->domain, note->name) +
                                                 where->length + cell_room(note->value));
    at = put_bytes(put_subject(at, note->kind, *note->domain, note->name), where->data, where->length);
    return PUT(timed ? put_signed(at, note->time) : at, ",,,,");
}

static void write_note(void *context, const struct lane *lane, const struct note *note)
{
    struct sheet *sheet = context;
    sheet->output->out.at = PUT(put_cell(put_point(sheet, lane, note, true), note->value), "\n");
}

static void write_count(void *context, const struct lane *lane, const struct entry *entry)
{
    struct sheet *sheet = context;
    char *at =
        put_point(sheet, lane, &(struct note){entry->time, "counter", lane->domain, *lane->name}, true);
    sheet->output->out.at = PUT(put_value(PUT(at, ","), entry->event->value, lane->type), "\n");
}

static void take_sample(void *context, const struct lane *lane, const struct sample *sample)
{
    struct sheet *sheet = context;
    if (metric_is(sample->metric, sheet->stacks.filter->metric))
        spool_add(&sheet->samples, 0, stacks_spooled(&sheet->stacks, lane->index, sample));
}

static void write_samples(struct sheet *sheet)
{
    const struct context *context = &sheet->stacks.context;
    struct spool_reader reader = {&sheet->samples, 0};
    stacks_finish(&sheet->stacks, false);
    for (const struct spooled *record; (record = spool_next(&reader));) {
        struct kept_sample sample = stacks_unspooled(&sheet->stacks, record);
        const struct place *place =
            &context->places.items[context->tree.paths.nodes.items[sample.stack->node].item];
        char *at =
            put_point(sheet, sheet->read.all.items[sample.stack->key.owner],
                      &(struct note){record->time, "sample", place->module, *place->function}, sample.timed);
        sheet->output->out.at = PUT(put_value(PUT(at, ","), record->value, sample.type), "\n");
    }
}

static void cache_free(cell_cache *cache)
{
    ARRAY_EACH (cells, *cache)
        free(cells->data);
    free(cache->items);
}

void export_csv(struct recording *recording, const struct filter *filter, struct output *output)
{
    struct sheet sheet = {output, .samples = {output}};
    stacks_start(&sheet.stacks, recording, filter);
    output_text(output, TEXT("kind,domain,name,process,pid,host,rank,tid,thread,"
                             "time_ns,duration_ns,self_ns,recursive,unfinished,value\n"));
    lanes_read(&sheet.read, recording, filter,
               &(struct lane_writer){&sheet, .sorts = true, .attributes = true, .lane = take_lane,
                                     .leave = write_span, .count = write_count, .note = write_note,
                                     .sample = take_sample, .stop = &output->error});
    write_samples(&sheet);
    spool_free(&sheet.samples);
    stacks_free(&sheet.stacks);
    lanes_free(&sheet.read);
    cache_free(&sheet.labels);
    cache_free(&sheet.lanes);
    free(sheet.metadata.items);
}
