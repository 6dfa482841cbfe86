#include "format/heap.h"
#include "reader/blocks.h"
#include "reader/tasks.h"

enum { PAGE_NODES = 32 };

/* Node ids come in runs, and need not be dense. */
struct node_page {
    uint64_t key;
    uint32_t calls[PAGE_NODES];
};

struct jit_site {
    struct {
        const void *code; /* its innermost code_range, or the name of a node that has no code */
        uint64_t address;
    } key;
    const struct site *site;
};

struct known_metric {
    const struct text *key;
    struct metric *metric;
};

struct known_thread {
    uint64_t key;
    const struct stack *stack;
};

static struct metric *add_metric(struct recording *recording, struct metric model)
{
    struct metric *metric = *ARRAY_ADD(recording->sampling->metrics) = memory_get(sizeof *metric);
    *metric = model;
    metric->index = (uint32_t)recording->sampling->metrics.count - 1;
    return metric;
}

struct sampling *sampling_of(struct recording *recording)
{
    if (!recording->sampling) {
        struct pool *pool = &recording->pool;
        recording->sampling = memory_get(sizeof *recording->sampling);
        recording->sampling->source = &no_text;
        recording->sampling->named_metrics = MAP_OF(struct known_metric);
        trie_start(&recording->sampling->paths);
        for (uint32_t node = NODE_ROOT; node <= NODE_UNSAMPLED; node++)
            trie_child(&recording->sampling->paths, 0, node);
        ARRAY_REACH(recording->sampling->calls, NODE_UNSAMPLED + 1)[NODE_PARTIAL].partial = true;
        add_metric(recording, (struct metric){pool_intern(pool, TEXT("cpu")), pool_intern(pool, TEXT("ns"))});
    }
    return recording->sampling;
}

void sampling_free(struct sampling *sampling)
{
    if (!sampling)
        return;
    ARRAY_EACH (metric, sampling->metrics)
        free(*metric);
    free(sampling->metrics.items);
    map_clear(&sampling->named_metrics);
    trie_free(&sampling->paths);
    free(sampling->calls.items);
    free(sampling->heap_rows.items);
    free(sampling);
}

void sampling_settle(struct sampling *sampling)
{
    ARRAY_EACH (metric, sampling->metrics) {
        (*metric)->total = sum_value(&(*metric)->total_sum);
        (*metric)->unsampled = sum_value(&(*metric)->unsampled_sum);
    }
}

uint32_t sampling_call(struct sampling *sampling, uint32_t parent, const struct site *site)
{
    if (sampling->calls.count == UINT32_MAX)
        return parent;
    uint32_t call = trie_child(&sampling->paths, parent, site->index);
    struct call *all = ARRAY_REACH(sampling->calls, (size_t)call + 1);
    all[call] = (struct call){site, all[parent].partial};
    return call;
}

struct metric *sampling_named_metric(struct recording *recording, const struct text *name)
{
    struct known_metric *known = map_get(&recording->sampling->named_metrics, &name);
    if (!known->metric)
        known->metric = add_metric(recording, (struct metric){name, &no_text});
    return known->metric;
}

bool metric_is(const struct metric *metric, const char *name)
{
    return text_equal(*metric->name, name ? text_of(name) : TEXT("cpu"));
}

const struct metric *sampling_metric(const struct sampling *sampling, const char *name)
{
    ARRAY_EACH (metric, sampling->metrics)
        if (metric_is(*metric, name))
            return *metric;
    return nullptr;
}

bool recording_has_metric(struct recording *recording, const char *name)
{
    enum { LISTED = 20 };
    const struct sampling *sampling = recording->sampling;
    if (sampling_metric(sampling, name))
        return true;
    const char *names = "cpu";
    for (size_t i = 1; i < MIN(sampling->metrics.count, LISTED); i++)
        names = pool_format(&recording->pool, "%s, %s", names, sampling->metrics.items[i]->name->data)->data;
    return fail("%s has no metric '%s'; it has %s%s", recording->folder, name, names,
                heap_has_metric(name) ? ". `record --memory` adds it" : "");
}

double metric_rate(const struct metric *cpu)
{
    return cpu->total >= 1 ? (double)((long double)cpu->timed * SECOND / cpu->total) : 0;
}

void calls_start(struct replay *replay)
{
    replay->calls = (struct calls){
        {&replay->index}, MAP_OF(struct node_page), MAP_OF(struct jit_site), MAP_OF(struct known_thread)};
}

void calls_finish(struct replay *replay)
{
    struct calls *calls = &replay->calls;
    /* A process may make its file for the sampler, and then exec or die before any sample. */
    bool is_idle = !replay->index.header.connected && !replay->index.damaged;
    replay->recording->sampling->bystanders += (calls->sampled || is_idle) && !replay->domains.count;
    if (calls->heap)
        heap_finish(replay);
    sampling_settle(replay->recording->sampling);
    free(calls->space.mappings.items);
    map_clear(&calls->pages);
    map_clear(&calls->jit_sites);
    map_clear(&calls->threads);
}

uint32_t calls_of_node(struct replay *replay, uint64_t node)
{
    if (node >= NODE_ROOT && node <= NODE_UNSAMPLED)
        return (uint32_t)node;
    const struct node_page *page = map_find(&replay->calls.pages, &(uint64_t){node / PAGE_NODES});
    if (page && page->calls[node % PAGE_NODES])
        return page->calls[node % PAGE_NODES];
    if (!replay->index.live) /* or else another thread wrote it after we had looked */
        recording_problem(replay->recording, "%s lacks parts of call paths, which count as partial",
                          replay->index.name);
    return NODE_PARTIAL;
}

static uint32_t define(struct replay *replay, uint64_t node, uint32_t parent, const struct site *site)
{
    struct calls *calls = &replay->calls;
    if (node < NODE_FIRST_DEFINED)
        return parent;
    if (!calls->last_page || calls->last_page->key != node / PAGE_NODES)
        calls->last_page = map_get(&calls->pages, &(uint64_t){node / PAGE_NODES});
    return calls->last_page->calls[node % PAGE_NODES] =
               sampling_call(replay->recording->sampling, parent, site);
}

/* Each row of the table gives the line of the code up to its offset. */
static uint32_t jit_line(const struct code_range *range, uint64_t address)
{
    size_t row = LOWER_BOUND(i, range->line_count, range->lines[i].end_offset <= address - range->start);
    return row < range->line_count ? range->lines[row].line : 0;
}

static const struct site *jit_site(struct replay *replay, const struct code_range *innermost,
                                   uint64_t address)
{
    struct jit_site *known = map_get(&replay->calls.jit_sites, &(struct jit_site){{innermost, address}});
    if (known->site)
        return known->site;
    struct pool *pool = &replay->recording->pool;
    const struct code_range *outermost = innermost;
    uint32_t count = 1;
    for (; outermost->host; outermost = outermost->host)
        count++;
    struct frame *frames = pool_get(pool, count * sizeof *frames), *frame = frames + count;
    for (const struct code_range *range = innermost; range; range = range->host)
        *--frame = (struct frame){range->name, range->source, jit_line(range, address)};
    const struct text *module = outermost->module->length
                                    ? pool_intern(pool, text_of(basename(outermost->module->data)))
                                    : pool_intern(pool, TEXT("[jit]"));
    return known->site = symbols_new_site(symbols_of(replay->recording), module, frames, count);
}

static const struct site *named_site(struct replay *replay, const struct text *name)
{
    struct jit_site *known = map_get(&replay->calls.jit_sites, &(struct jit_site){{name}});
    if (!known->site) {
        struct frame *frame = pool_get(&replay->recording->pool, sizeof *frame);
        *frame = (struct frame){name, &no_text};
        known->site = symbols_new_site(symbols_of(replay->recording), &no_text, frame, 1);
    }
    return known->site;
}

uint32_t calls_named(struct replay *replay, uint32_t parent, const struct text *name)
{
    return sampling_call(replay->recording->sampling, parent, named_site(replay, name));
}

/* Where a file and generated code both claim an address, the later one has it. A module that was merely
 * announced names no functions, and so gives way. */
static const struct site *site_at(struct replay *replay, uint64_t address)
{
    const struct mapping *mapping = space_find(&replay->calls.space, address);
    const struct code_range *code = code_find(&replay->code, address);
    if (code && (!mapping || (code->loaded > mapping->time && !code->is_module)))
        return jit_site(replay, code, address);
    return space_site(&replay->calls.space, mapping, address);
}

static void take_nodes(struct replay *replay, const struct event *event)
{
    uint32_t parent = calls_of_node(replay, event->serial);
    struct text data = event->data;
    if (!data.length)
        define(replay, event->value, parent, named_site(replay, string_text(replay, event->name)));
    for (uint64_t node = event->value, address = 0; next_address(&data, &address); node++)
        parent = define(replay, node, parent, site_at(replay, address));
}

/* Metrics of one name are one metric, in all processes. `definition` is NULL if there has been none. */
static struct metric *metric_of(struct replay *replay, uint64_t name, const struct event *definition)
{
    struct recording *recording = replay->recording;
    if (!name)
        return recording->sampling->metrics.items[0];
    struct metric *metric = sampling_named_metric(recording, string_text(replay, name));
    if (definition) {
        if (definition->data.length)
            metric->unit = pool_intern(&recording->pool, definition->data);
        metric->real |= definition->variant & 1;
    }
    return metric;
}

const struct stack *calls_thread(struct replay *replay, const struct stack *writer, const struct event *event)
{
    struct map *threads = &replay->calls.threads;
    if (!event->label)
        return writer;
    if (!threads->count)
        ARRAY_EACH (stack, replay->stacks)
            ((struct known_thread *)map_get(threads, &(uint64_t){(*stack)->track.tid}))->stack = *stack;
    const struct known_thread *known = map_find(threads, &event->label);
    return known ? known->stack : nullptr;
}

/* Outside tasks a sample has no domain. */
bool calls_place(struct replay *replay, struct stack *writer, struct stack *current,
                 const struct event *event, uint32_t *path)
{
    const struct filter *filter = replay->filter;
    const struct stack *thread = calls_thread(replay, writer, event);
    struct stack *tasks = event->label ? nullptr : current->depth ? current : writer;
    if (thread ? !thread->shown && !(tasks && tasks->shown)
               : !list_has(filter->threads, (int64_t)event->label, nullptr))
        return false;
    *path = tasks && tasks->depth ? stack_path(replay, tasks) : 0;
    if (*path || (!filter->task && !filter->domains))
        return true;
    return !filter->task && !(tasks && tasks->depth) &&
           label_for(replay, KIND_NONE, &no_text, &no_text, nullptr)->shown;
}

void calls_deliver(struct replay *replay, struct metric *metric, struct sample *sample,
                   const struct stack *thread)
{
    bool counts = !(sample->flags & SAMPLE_ADDITION);
    metric->real |= sample->flags & SAMPLE_REAL;
    sum_add(&metric->total_sum, sample->weight);
    if (sample->call == NODE_UNSAMPLED)
        sum_add(&metric->unsampled_sum, sample->weight);
    metric->count += counts;
    metric->timed += counts && !(sample->flags & SAMPLE_SYNCHRONOUS);
    metric->partial += counts && replay->recording->sampling->calls.items[sample->call].partial;
    sample->metric = metric;
    replay->visitor->sample(replay->visitor->context, sample, thread ? &thread->track : nullptr);
}

static void take_sample(struct replay *replay, struct stack *writer, struct stack *current,
                        const struct event *event, int64_t time)
{
    const struct filter *filter = replay->filter;
    const struct stack *thread = calls_thread(replay, writer, event);
    struct sample sample = {
        time, .weight = value_number(event->size, event->variant & SAMPLE_REAL ? VALUE_DOUBLE : VALUE_U64),
        .creator = thread ? thread->creator : 0, .flags = event->variant % DATA_STATIC};
    if (replay->calls.heap && thread && !event->name)
        heap_thread(replay->calls.heap, thread)->cpu += event->size;
    if (time < filter->from || time > filter->to || !__builtin_isfinite(sample.weight) ||
        !calls_place(replay, writer, current, event, &sample.path))
        return;
    sample.call = calls_of_node(replay, event->value);
    if (event->type == REC_DATA_SAMPLE) {
        sample.call = objects_place(replay, event, sample.call);
        sample.creator = 0;
    }
    calls_deliver(replay, metric_of(replay, event->name, nullptr), &sample, thread);
}

void calls_take(struct replay *replay, struct stack *thread, struct stack *current, const struct event *event,
                int64_t time)
{
    struct sampling *sampling = replay->recording->sampling;
    replay->calls.sampled = true;
    if (event->type == REC_METRIC)
        metric_of(replay, event->name, event);
    if (event->type >= REC_MEMORY && event->type <= REC_DATA_SAMPLE)
        heap_take(replay, thread, current, event, time);
    if (!replay->visitor->sample)
        return;
    switch (event->type) {
    case REC_MAPPING:
        space_map(&replay->calls.space, event, time);
        break;
    case REC_NODES:
        take_nodes(replay, event);
        break;
    case REC_SAMPLE:
    case REC_DATA_SAMPLE:
        take_sample(replay, thread, current, event, time);
        break;
    case REC_CREATOR:
        thread->creator = event->value ? calls_of_node(replay, event->value) : 0;
        break;
    case REC_SAMPLING:
        if (event->value > sampling->rate) {
            sampling->rate = event->value;
            sampling->source = pool_intern(&replay->recording->pool, event->data);
        }
        break;
    default:
        break;
    }
}
