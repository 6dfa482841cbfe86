/* speedscope's JSON: the samples of all threads, then each thread's samples and each lane's spans. A
 * profile's events must stand together, so they are spooled. Frames are the labels, and after them the
 * sampled functions. */
#include "export/export.h"
#include "export/spool.h"
#include "export/stacks.h"
#include "export/titles.h"

enum { CLOSES, OPENS }; /* a spooled event's value; its `what` is the label's index */

struct title {
    const struct text *domain, *name; /* NULL for a label that is not used */
};

struct speedscope {
    struct output *output;
    struct recording *recording;
    struct lanes lanes;
    struct stacks stacks;
    struct spool events;
    ARRAY(struct title) titles; /* by the index of a label */
    bool has_profile;
};

static NOINLINE void name_label(struct speedscope *file, const struct label *label, const struct text *name)
{
    struct title *titles = ARRAY_REACH(file->titles, (size_t)label->index + 1);
    titles[label->index] = (struct title){label->domain, name};
}

static void take_enter(void *context, const struct slice *slice, const struct span *span)
{
    struct speedscope *file = context;
    uint32_t label = span->label->index;
    if (unlikely(label >= file->titles.count || !file->titles.items[label].name))
        name_label(file, span->label, span_title(&file->recording->pool, span, false));
    spool_add(&file->events, slice->lane->index, (struct spooled){span->begin, label, OPENS});
}

static void take_leave(void *context, const struct slice *slice, const struct span *span)
{
    struct speedscope *file = context;
    spool_add(&file->events, slice->lane->index,
              (struct spooled){slice->lane->now, span->label->index, CLOSES});
}

static void take_sample(void *context, const struct lane *lane, const struct sample *sample)
{
    stacks_add_chosen(&((struct speedscope *)context)->stacks, lane->index, sample);
}

static void write_string(struct output *output, const char *before, struct text text)
{
    char *at =
        put_string(output_reserve(output, strlen(before) + ESCAPE_ROOM * text.length + NUMBER_ROOM), before);
    output->out.at = PUT(put_json(PUT(at, "\""), text), "\"");
}

static void write_frames(struct speedscope *file)
{
    const char *before = "\n{\"name\":";
    ARRAY_EACH (path, file->recording->paths)
        if (path->label)
            name_label(file, path->label, path->label->name);
    ARRAY_EACH (title, file->titles) {
        char *name =
            title->name ? format_string(TASK_TITLE, title->domain->data, title->name->data) : nullptr;
        write_string(file->output, before, text_of(name));
        free(name);
        before = "},\n{\"name\":";
    }
    ARRAY_EACH (place, file->stacks.context.places) {
        write_string(file->output, before, *place->function);
        write_string(file->output, ",\"file\":", *place->module);
        before = "},\n{\"name\":";
    }
    output_text(file->output, *before == '}' ? TEXT("}") : no_text);
}

/* A `lane` of NULL stands for all. */
static void open_profile(struct speedscope *file, const struct lane *lane, const char *what, const char *type,
                         const char *unit)
{
    struct pool *pool = &file->recording->pool;
    const struct lane *process = lane ? lane_process(lane) : nullptr;
    const struct text *name = !lane ? pool_format(pool, "%s of all threads", what)
                              : lane == process
                                  ? pool_format(pool, "%s of %s", what, lane_title(pool, lane)->data)
                                  : pool_format(pool, "%s of %s in %s", what, lane_title(pool, lane)->data,
                                                lane_title(pool, process)->data);
    write_string(file->output, file->has_profile ? ",\n{\"name\":" : "\n{\"name\":", *name);
    output_format(file->output, ",\"type\":\"%s\",\"unit\":\"%s\",", type, unit);
    file->has_profile = true;
}

static char *put_frames(char *at, const index_list *list, const struct path *paths, size_t first)
{
    for (size_t i = list->count; i--;)
        at = PUT(put_unsigned(at, paths ? paths[list->items[i]].label->index : first + list->items[i]), ",");
    return at;
}

static void write_stack(struct speedscope *file, const struct sampled_stack *stack)
{
    struct output *output = file->output;
    const index_list *list = stacks_tasks(&file->stacks, stack->key.path);
    output->out.at =
        put_frames(output_reserve(output, list->count * NUMBER_ROOM), list, file->recording->paths.items, 0);
    list = stacks_frames(&file->stacks, stack->node);
    output->out.at =
        put_frames(output_reserve(output, list->count * NUMBER_ROOM), list, nullptr, file->titles.count) - 1;
}

static void write_weight(struct output *output, const char *before, long double weight, bool real)
{
    char *at = put_string(output_reserve(output, strlen(before) + NUMBER_ROOM), before);
    output->out.at =
        real ? put_real(at, (double)MIN(weight, __DBL_MAX__), false) : put_signed(at, weight_rounded(weight));
}

static void write_samples(struct speedscope *file, const struct lane *lane, const struct sampled_stack *first,
                          const struct sampled_stack *end)
{
    const struct metric *metric = first->key.metric;
    struct output *output = file->output;
    long double total = 0;
    open_profile(file, lane, metric->name->data, "sampled",
                 text_equal(*metric->unit, TEXT("ns"))      ? "nanoseconds"
                 : text_equal(*metric->unit, TEXT("bytes")) ? "bytes"
                                                            : "none");
    for (const struct sampled_stack *stack = first; stack < end; stack++) {
        output_text(output, stack == first ? TEXT("\"samples\":[\n[") : TEXT("],\n["));
        write_stack(file, stack);
    }
    for (const struct sampled_stack *stack = first; stack < end; total += stack++->weight)
        write_weight(output, stack == first ? "]],\n\"weights\":[" : ",", stack->weight, metric->real);
    write_weight(output, "],\"startValue\":0,\"endValue\":", total, metric->real);
    output_text(output, TEXT("}"));
}

/* speedscope refuses a file with a negative weight. */
static void keep_positive(struct speedscope *file)
{
    size_t kept = 0;
    ARRAY_EACH (stack, file->stacks.all)
        if (stack->weight > 0)
            file->stacks.all.items[kept++] = *stack;
        else if (stack->weight < 0)
            recording_problem(file->recording,
                              "speedscope takes no negative weights, so those stacks are left out");
    file->stacks.all.count = kept;
}

static void write_sampled(struct speedscope *file)
{
    keep_positive(file);
    const struct sampled_stack *all = file->stacks.all.items;
    size_t count = file->stacks.all.count;
    if (count && all[0].key.owner != all[count - 1].key.owner)
        write_samples(file, nullptr, all, all + count);
    for (size_t first = 0, next; first < count; first = next) {
        next = stacks_next_owner(&file->stacks, first);
        write_samples(file, file->lanes.all.items[all[first].key.owner], all + first, all + next);
    }
}

static void write_events(struct speedscope *file, const struct lane *lane)
{
    struct spool_reader reader = {&file->events, lane->index};
    struct output *output = file->output;
    bool started = false;
    open_profile(file, lane, "spans", "evented", "nanoseconds");
    for (const struct spooled *event; (event = spool_next(&reader)); started = true) {
        if (unlikely(!started))
            output_format(output, "\"startValue\":%ld,\"endValue\":%ld,\"events\":[", event->time, lane->now);
        char *at = output_reserve(output, 4 * NUMBER_ROOM);
        at = likely(started) ? PUT(at, ",") : at;
        at = event->value == OPENS ? PUT(at, "\n{\"type\":\"O\",\"frame\":")
                                   : PUT(at, "\n{\"type\":\"C\",\"frame\":");
        output->out.at = PUT(put_signed(PUT(put_unsigned(at, event->what), ",\"at\":"), event->time), "}");
    }
    output_text(output, TEXT("]}"));
}

void export_speedscope(struct recording *recording, const struct filter *filter, struct output *output)
{
    struct speedscope file = {output, recording, .events = {output}};
    stacks_start(&file.stacks, recording, filter);
    lanes_read(&file.lanes, recording, filter,
               &(struct lane_writer){&file, .enter = take_enter, .leave = take_leave, .sample = take_sample,
                                     .stop = &output->error});
    stacks_finish(&file.stacks, false);
    stacks_merge(&file.stacks);
    char *name = output_name(recording->folder, "");
    write_string(output, "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\"name\":",
                 text_of(name));
    free(name);
    output_text(output, TEXT(",\"exporter\":\"ittprof " ITTPROF_VERSION "\",\"shared\":{\"frames\":["));
    write_frames(&file);
    output_text(output, TEXT("]},\n\"profiles\":["));
    write_sampled(&file);
    for (uint32_t lane = 1; lane < file.lanes.all.count; lane++)
        if (spool_has(&file.events, lane))
            write_events(&file, file.lanes.all.items[lane]);
    output_text(output, TEXT("]}\n"));
    if (!file.has_profile)
        recording_problem(recording, "there are no samples or spans to write");
    free(file.titles.items);
    spool_free(&file.events);
    stacks_free(&file.stacks);
    lanes_free(&file.lanes);
}
