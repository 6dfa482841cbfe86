#include "analysis/memory_use.h"

/* Smaller objects fit the caches, so where they lie matters little. */
constexpr size_t LARGE_OBJECT = 4 * MIB;

struct maker {
    struct memory_use *use;
    const struct recording *recording;
    struct builder *builder;
    uint32_t *call_places; /* for each call, its place in `calls` plus one, or 0 */
    ARRAY(struct { uint64_t values[BLOCK_METRICS]; }) calls;
};

struct known_object {
    struct {
        uint32_t process, node;
    } key;
    uint32_t place_plus_one;
};

struct share {
    uint32_t key;
    uint64_t bytes;
};

/* A template's name may start with its return type, and a method's is qualified. */
static bool is_library_helper(const char *name)
{
    const char *start = name;
    size_t depth = 0;
    for (; *name && (depth || *name != '('); name++) {
        depth += (size_t)(*name == '<') - (size_t)(*name == '>' && depth);
        start = *name == ' ' && !depth ? name + 1 : start;
    }
    return text_starts_with(text_of(start), TEXT("std::")) ||
           text_starts_with(text_of(start), TEXT("__gnu_cxx::"));
}

static struct call_site site_of(const struct context *context, uint32_t node)
{
    const struct trie_node *nodes = context->tree.paths.nodes.items;
    const struct place *places = context->places.items;
    while (node && nodes[node].parent && is_library_helper(places[nodes[node].item].function->data))
        node = nodes[node].parent;
    uint32_t parent = nodes[node].parent;
    return (struct call_site){node ? &places[nodes[node].item] : nullptr,
                              parent ? &places[nodes[parent].item] : nullptr};
}

static const struct label *task_of(const struct maker *maker, uint32_t path)
{
    return path ? maker->recording->paths.items[path].label : nullptr;
}

static int compare_places(const struct place *a, const struct place *b)
{
    if (!a || !b)
        return ORDER(!!a, !!b);
    int order = text_compare(a->function, b->function);
    return order ? order : text_compare(a->module, b->module);
}

static int compare_keys(const struct call_site *a, const struct label *a_task, const struct call_site *b,
                        const struct label *b_task)
{
    int order = compare_places(a->function, b->function);
    order = order ? order : compare_places(a->caller, b->caller);
    return order ? order : a_task && b_task ? compare_labels(a_task, b_task) : ORDER(!!a_task, !!b_task);
}

static int compare_uses(const void *left, const void *right, void *argument)
{
    const struct use_row *a = left, *b = right;
    enum heap_metric column = *(enum heap_metric *)argument;
    int order = ORDER(b->values[column], a->values[column]);
    return order ? order : compare_keys(&a->key.site, a->key.task, &b->key.site, b->key.task);
}

void use_rows_sort(use_rows *rows, enum heap_metric column)
{
    if (rows->count)
        qsort_r(rows->items, rows->count, sizeof *rows->items, compare_uses, &column);
}

static void list_uses(use_rows *rows, struct map *map)
{
    MAP_EACH (struct use_row, row, map)
        *ARRAY_ADD(*rows) = *row;
    map_clear(map);
    use_rows_sort(rows, OF_ALLOCATED);
}

/* For each metric of the recording, its place among ours, or OF_TOUCHED. The caller frees it. */
static enum heap_metric *find_columns(const struct sampling *sampling)
{
    enum heap_metric *columns = memory_get(sampling->metrics.count * sizeof *columns);
    ARRAY_EACH (metric, sampling->metrics)
        for (enum heap_metric *column = &columns[(*metric)->index];
             *column < OF_TOUCHED && !metric_is(*metric, heap_metric_names[*column]);)
            ++*column;
    return columns;
}

/* Adds the tallies up by task, and by call. */
static void add_tallies(struct maker *maker, const struct profile *profile)
{
    enum heap_metric *columns = find_columns(maker->recording->sampling);
    struct map tasks = MAP_OF(struct use_row);
    MAP_EACH (struct sample_tally, tally, &profile->tallies) {
        enum heap_metric column = columns[tally->key.metric];
        if (column == OF_TOUCHED)
            continue;
        long double weight = sum_value(&tally->weight);
        uint64_t value = weight > 0 ? (uint64_t)MIN(weight, UINT64_MAX) : 0;
        uint32_t *place = &maker->call_places[tally->key.call];
        if (!*place)
            *place = (uint32_t)maker->calls.count + 1;
        ARRAY_REACH(maker->calls, *place)[*place - 1].values[column] += value;
        struct use_row task = {{.task = task_of(maker, tally->key.path)}};
        if (task.key.task)
            ((struct use_row *)map_get(&tasks, &task))->values[column] += value;
    }
    list_uses(&maker->use->tasks, &tasks);
    free(columns);
}

static void add_sites(const struct maker *maker)
{
    struct map sites = MAP_OF(struct use_row);
    for (uint32_t call = 0; maker->calls.items && call < maker->recording->sampling->calls.count; call++) {
        if (!maker->call_places[call])
            continue;
        struct use_row key = {{site_of(&maker->use->context, builder_node(maker->builder, 0, call))}};
        struct use_row *row = map_get(&sites, &key);
        for (size_t column = 0; column < BLOCK_METRICS; column++)
            row->values[column] += maker->calls.items[maker->call_places[call] - 1].values[column];
    }
    list_uses(&maker->use->sites, &sites);
}

static void add_process(struct memory_use *use, const struct heap_process *process)
{
    struct heap_process *total = &use->total;
    *ARRAY_ADD(use->processes) = process;
    total->grain = MAX(total->grain, process->grain);
    total->allocated += process->allocated;
    total->allocations += process->allocations;
    total->peak += process->peak;
    total->leaked += process->leaked;
    total->leaked_blocks += process->leaked_blocks;
    total->touched += process->touched;
    total->watched |= process->watched;
}

/* Each touched page of a variable is a call of its own, and they all come to one node. */
static void add_blocks(struct object_row *object, const struct heap_object *blocks, uint64_t variable_size)
{
    struct heap_object *all = &object->blocks;
    all->count = variable_size ? 1 : all->count + blocks->count;
    all->size = variable_size ? MAX(all->size, variable_size) : all->size + blocks->size;
    all->largest = MAX(all->largest, MAX(blocks->largest, variable_size));
    all->observed += blocks->observed;
    all->shown |= blocks->shown;
}

static void add_rows(const struct maker *maker)
{
    struct memory_use *use = maker->use;
    const struct sampling *sampling = maker->recording->sampling;
    struct map objects = MAP_OF(struct known_object);
    ARRAY_EACH (row, sampling->heap_rows) {
        if (row->kind == HEAP_PROCESS) {
            add_process(use, &row->process);
            continue;
        }
        uint32_t node = builder_node(maker->builder, 0, row->object);
        struct known_object *known =
            map_get(&objects, &(struct known_object){{(uint32_t)use->processes.count, node}});
        if (!known->place_plus_one) {
            struct trie_node own = use->context.tree.paths.nodes.items[node];
            *ARRAY_ADD(use->objects) = (struct object_row){use->processes.items[use->processes.count - 1],
                                                           use->context.places.items[own.item].function,
                                                           site_of(&use->context, own.parent)};
            known->place_plus_one = (uint32_t)use->objects.count;
        }
        struct object_row *object = &use->objects.items[known->place_plus_one - 1];
        if (row->kind == HEAP_OBJECT) {
            const struct site *site = sampling->calls.items[row->object].site;
            add_blocks(object, &row->blocks, site ? site->size : 0);
            continue;
        }
        *ARRAY_ADD(object->parts) =
            (struct touch_row){{site_of(&use->context, builder_node(maker->builder, 0, row->call)),
                                task_of(maker, row->path), row->part.tid, row->part.node},
                               row->part.bytes};
    }
    map_clear(&objects);
}

static int compare_parts(const void *left, const void *right)
{
    const struct touch_row *a = left, *b = right;
    int order = ORDER(b->bytes, a->bytes);
    order = order ? order : ORDER(a->key.tid, b->key.tid);
    order = order ? order : ORDER(a->key.node, b->key.node);
    return order ? order : compare_keys(&a->key.site, a->key.task, &b->key.site, b->key.task);
}

static void judge(struct object_row *object)
{
    struct map parts = MAP_OF(struct touch_row), threads = MAP_OF(struct share), nodes = MAP_OF(struct share);
    ARRAY_EACH (part, object->parts) {
        ((struct touch_row *)map_get(&parts, part))->bytes += part->bytes;
        ((struct share *)map_get(&threads, &part->key.tid))->bytes += part->bytes;
        map_get(&nodes, &part->key.node);
        object->touched += part->bytes;
    }
    object->parts.count = 0;
    MAP_EACH (struct touch_row, part, &parts)
        *ARRAY_ADD(object->parts) = *part;
    ARRAY_SORT(object->parts, compare_parts);
    object->threads = (uint32_t)threads.count;
    object->nodes = (uint32_t)nodes.count;
    MAP_EACH (struct share, thread, &threads)
        if (object->process->workers > 1 && object->blocks.largest >= LARGE_OBJECT &&
            thread->bytes >= LARGE_OBJECT / 2 && thread->bytes >= object->blocks.observed / 10 * 9)
            object->lone_thread = thread->key;
    map_clear(&parts);
    map_clear(&threads);
    map_clear(&nodes);
}

static int compare_objects(const void *left, const void *right)
{
    const struct object_row *a = left, *b = right;
    int order = ORDER(MAX(b->touched, b->blocks.largest), MAX(a->touched, a->blocks.largest));
    order = order ? order : ORDER(a->process, b->process);
    order = order ? order : text_compare(a->name, b->name);
    return order ? order : compare_keys(&a->site, nullptr, &b->site, nullptr);
}

static int compare_processes(const void *left, const void *right)
{
    const struct heap_process *const *a = left, *const *b = right;
    return (*a)->peak != (*b)->peak ? ORDER((*b)->peak, (*a)->peak) : ORDER(*a, *b);
}

/* A block that is named as a whole leaves nothing of its own to show. */
static void finish_objects(struct memory_use *use)
{
    size_t kept = 0;
    ARRAY_EACH (object, use->objects) {
        judge(object);
        if (object->blocks.shown && (object->blocks.size || object->touched))
            use->objects.items[kept++] = *object;
        else
            free(object->parts.items);
    }
    use->objects.count = kept;
    ARRAY_SORT(use->objects, compare_objects);
}

/* Rows point at places, which must all be there before. */
static void make_places(const struct maker *maker)
{
    for (uint32_t call = 0; call < maker->recording->sampling->calls.count; call++)
        if (maker->call_places[call])
            builder_node(maker->builder, 0, call);
    ARRAY_EACH (row, maker->recording->sampling->heap_rows) {
        builder_node(maker->builder, 0, MAX(row->object, NODE_ROOT));
        builder_node(maker->builder, 0, MAX(row->call, NODE_ROOT));
    }
}

bool memory_use_make(struct memory_use *use, const struct profile *profile)
{
    if (!profile->recording->sampling->heap_rows.count)
        return false;
    *use = (struct memory_use){};
    struct maker maker = {use, profile->recording, builder_new(&use->context, profile->recording, false),
                          memory_get(profile->recording->sampling->calls.count * sizeof *maker.call_places)};
    add_tallies(&maker, profile);
    make_places(&maker);
    add_sites(&maker);
    add_rows(&maker);
    finish_objects(use);
    ARRAY_SORT(use->processes, compare_processes);
    builder_free(maker.builder);
    free(maker.call_places);
    free(maker.calls.items);
    return true;
}

void memory_use_free(struct memory_use *use)
{
    ARRAY_EACH (object, use->objects)
        free(object->parts.items);
    FREE_ALL(use->processes.items, use->sites.items, use->tasks.items, use->objects.items);
    context_free(&use->context);
}
