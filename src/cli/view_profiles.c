/* The page's flame graphs: one for each metric, and one for the time in tasks. */
#include "analysis/flame.h"
#include "cli/report_json.h"
#include "cli/shorten.h"
#include "cli/view.h"

enum { MOST_METRICS = 12 };

constexpr size_t FLAMES_SIZE = 1792 * KIB;

struct writer {
    const struct view *view;
    struct json *json;
    size_t size, flames; /* that are left */
};

static void write_tree(struct json *json, const char *key, const struct trie *tree)
{
    json_open(json, key, '[');
    for (size_t i = 1; i < tree->nodes.count; i++) {
        json_unsigned(json, nullptr, tree->nodes.items[i].parent);
        json_unsigned(json, nullptr, tree->nodes.items[i].item);
    }
    json_close(json, ']');
}

static void write_short_name(struct json *json, struct text whole)
{
    char *name = memory_get(ESCAPE_ROOM * whole.length + 1);
    put_printable(name, whole);
    shorten_arguments(name, FLAME_SHORT_NAME);
    shorten_scopes(name, FLAME_SHORT_NAME);
    shorten_middle(name, FLAME_SHORT_NAME);
    if (strlen(name) <= 2 * (size_t)FLAME_SHORT_NAME) /* a column may have any number of bytes */
        json_text(json, "short", text_of(name));
    free(name);
}

static void write_function(struct json *json, const struct metric *metric, const struct place_row *row)
{
    json_text(json, "name", *row->place->function);
    json_text(json, "module", *row->place->module);
    if (row->place->function->length > FLAME_SHORT_NAME)
        write_short_name(json, *row->place->function);
    report_json_weight(json, "self", metric, row->weight.self);
    report_json_weight(json, "total", metric, row->weight.total);
}

/* What a flame does not need of its share is left for those after it. */
static void write_flame(struct writer *writer, const struct metric *metric, const struct flame_source *source)
{
    struct json *json = writer->json;
    struct flame flame;
    size_t size = flame_make(&flame, source, writer->size / writer->flames);
    writer->size -= MIN(writer->size, size);
    writer->flames--;
    json_open(json, nullptr, '{');
    json_text(json, "metric", *metric->name);
    json_text(json, "unit", *metric->unit);
    report_json_weight(json, "total", metric, metric->total);

    JSON_ROWS (json, "functions", row, flame.functions)
        write_function(json, metric, row);
    write_tree(json, "paths", &flame.paths);
    write_tree(json, "calls", &flame.calls);
    json_open(json, "stacks", '[');
    ARRAY_EACH (stack, flame.stacks) {
        json_unsigned(json, nullptr, stack->key.path);
        json_unsigned(json, nullptr, stack->key.node);
        report_json_weight(json, nullptr, metric, stack->weight);
    }
    json_close(json, ']');
    json_close(json, '}');
    flame_free(&flame);
}

static void write_samples(struct writer *writer, const struct metric *metric)
{
    const struct report *report = &writer->view->report;
    const struct recording *recording = report->summary.recording;
    struct context own = {};
    const struct context *context = metric == report->summary.profile.metric ? &report->context : &own;
    if (context == &own)
        context_make_of(&own, &report->summary.profile, metric, false);
    write_flame(writer, metric,
                &(struct flame_source){recording->paths.items, recording->paths.count,
                                       writer->view->task_items, context->stacks.items, context->stacks.count,
                                       context});
    context_free(&own);
}

/* Each row of the summary's tree is a path, with one stack for its self time. */
static void write_tasks(struct writer *writer)
{
    const struct summary *summary = &writer->view->report.summary;
    size_t count = summary->tree.count;
    struct path *paths = memory_get((count + 1) * sizeof *paths);
    struct stack_row *stacks = memory_get(count * sizeof *stacks);
    struct metric metric = {&no_text, &TEXT("ns")};
    for (uint32_t path = 1, parent = 0, depth = 0; path <= count; parent = path++, depth++) {
        const struct tree_row *row = &summary->tree.items[path - 1];
        for (; depth > row->depth; depth--)
            parent = paths[parent].parent;
        paths[path] = (struct path){row->label, parent};
        stacks[path - 1] = (struct stack_row){{path}, (long double)row->totals.self};
        metric.total += (long double)row->totals.self;
    }
    write_flame(writer, &metric,
                &(struct flame_source){paths, count + 1, writer->view->task_items, stacks, count});
    free(stacks);
    free(paths);
}

/* The metric that was asked for comes first. */
void view_write_profiles(const struct view *view, struct json *json)
{
    const struct summary *summary = &view->report.summary;
    ARRAY(const struct metric *) metrics = {};
    if (summary->profile.metric->count || summary->profile.metric->total != 0)
        *ARRAY_ADD(metrics) = summary->profile.metric;
    ARRAY_EACH (metric, summary->recording->sampling->metrics)
        if (*metric != summary->profile.metric && ((*metric)->count || (*metric)->total != 0))
            *ARRAY_ADD(metrics) = *metric;
    size_t count = MIN(metrics.count, MOST_METRICS);
    struct writer writer = {view, json, FLAMES_SIZE, count + (summary->tree.count > 0)};
    json_unsigned(json, "omitted_metrics", metrics.count - count);
    json_open(json, "profiles", '[');
    if (summary->tree.count)
        write_tasks(&writer);
    for (size_t i = 0; i < count; i++)
        write_samples(&writer, metrics.items[i]);
    json_close(json, ']');
    free(metrics.items);
}
