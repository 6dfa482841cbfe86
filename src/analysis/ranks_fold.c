/* Adds up one rank's tasks and functions. All ranks share one tree of functions, and each walks only the
 * nodes that it has samples under. */
#include "analysis/activity.h"
#include "analysis/ranks.h"

struct node {
    struct sum total;
    uint32_t first_child, next_sibling; /* of those with samples */
    bool linked;
    uint8_t activity;
};

/* Of a place, in this rank. */
struct weights {
    struct sum self, total;
    uint32_t open; /* how often it is on the path that is being walked */
    bool listed;
};

/* Sampled CPU time. */
struct times {
    struct sum work, wait;
};

struct rank_task {
    const struct label *key;
    struct weights weights;
    struct times own;
};

struct fold {
    struct context context;
    struct builder *builder;
    ARRAY(bool) named;         /* for each call: its whole path has names */
    ARRAY(uint8_t) activities; /* for each place */
    ARRAY(struct node) nodes;
    ARRAY(struct weights) places;
    ARRAY(uint32_t) listed; /* the places that this rank has */
};

static struct fold *fold_of(struct ranks *ranks)
{
    if (!ranks->fold) {
        ranks->fold = memory_get(sizeof *ranks->fold);
        ranks->fold->builder = builder_new(&ranks->fold->context, ranks->recording, false);
        ARRAY_REACH(ranks->fold->nodes, 1);
    }
    return ranks->fold;
}

void fold_free(struct fold *fold)
{
    if (!fold)
        return;
    builder_free(fold->builder);
    context_free(&fold->context);
    FREE_ALL(fold->named.items, fold->activities.items, fold->nodes.items, fold->places.items,
             fold->listed.items);
    free(fold);
}

bool rank_has_names(struct ranks *ranks, const struct rank_part *parts, size_t count)
{
    struct fold *fold = fold_of(ranks);
    const struct sampling *sampling = ranks->recording->sampling;
    for (size_t call = fold->named.count; call < sampling->calls.count; call++) {
        const struct site *site = sampling->calls.items[call].site;
        bool named = !site || ((site->frames || site->ours) &&
                               fold->named.items[sampling->paths.nodes.items[call].parent]);
        *ARRAY_ADD(fold->named) = named;
    }
    for (size_t i = 0; i < count; i++)
        ARRAY_EACH (leaf, parts[i].leaves)
            if (!fold->named.items[leaf->key.call] || !fold->named.items[leaf->key.creator])
                return false;
    return true;
}

/* Gives the tree's new places and nodes their activities. */
static void catch_up(struct fold *fold)
{
    const struct context *context = &fold->context;
    if (fold->places.count < context->places.count)
        ARRAY_REACH(fold->places, context->places.count);
    for (size_t place = fold->activities.count; place < context->places.count; place++)
        *ARRAY_ADD(fold->activities) = (uint8_t)activity_of(&context->places.items[place]);
    for (size_t node = fold->nodes.count; node < context->tree.paths.nodes.count; node++) {
        const struct trie_node *in_tree = &context->tree.paths.nodes.items[node];
        uint8_t own = fold->activities.items[in_tree->item],
                callers = fold->nodes.items[in_tree->parent].activity;
        ARRAY_ADD(fold->nodes)->activity = own == AS_CALLER || callers == IN_MPI ? callers : own;
    }
}

static struct weights *weights_of(struct fold *fold, uint32_t index)
{
    struct weights *weights = &fold->places.items[index];
    if (!weights->listed)
        *ARRAY_ADD(fold->listed) = index;
    weights->listed = true;
    return weights;
}

static uint64_t whole_time(long double time)
{
    return (uint64_t)MAX(MIN(time + 0.5L, INT64_MAX), 0);
}

static struct spread spread_of(struct sum sum, int32_t rank)
{
    long double value = sum_value(&sum);
    return (struct spread){value, value, .sum = sum, .max_rank = rank};
}

/* Takes the weights, which are then ready for the next rank. */
static void add_row(struct ranks *ranks, int32_t rank, struct spread_row row, struct weights *weights)
{
    row.ranks = 1;
    row.self = spread_of(weights->self, rank);
    row.total = spread_of(weights->total, rank);
    if (row.key.label || row.self.max != 0 || row.total.max != 0)
        ranks_add_row(ranks, &row);
    *weights = (struct weights){};
}

/* A thread that spins is often off its core too, since it yields. So the samples tell what share of the task
 * was waiting, unless they are too few to speak for it, as when the task mostly slept. */
static long double waiting_in(struct ranks *ranks, const struct rank_task *task, long double self)
{
    enum { MOST_STRETCH = 8 };
    long double wait = sum_value(&task->own.wait), sampled = wait + sum_value(&task->own.work);
    if (ranks_is_wait(ranks, task->key))
        return self;
    return wait > 0 && sampled >= wait ? wait * MIN(self / sampled, MOST_STRETCH) : 0;
}

static void fold_tasks(struct ranks *ranks, const struct rank_part *parts, size_t count, struct map *tasks,
                       struct times *times)
{
    for (size_t i = 0; i < count; i++)
        ARRAY_EACH (time, parts[i].tasks) {
            struct rank_task *task = map_get(tasks, &time->label);
            sum_add(&task->weights.self, time->self);
            sum_add(&task->weights.total, time->total);
            task->weights.listed = true;
        }
    MAP_EACH (struct rank_task, task, tasks) {
        if (!task->weights.listed)
            continue;
        long double self = sum_value(&task->weights.self), wait = waiting_in(ranks, task, self);
        if (task->key->kind == KIND_TASK) {
            sum_add(&times->work, whole_time(self - wait));
            sum_add(&times->wait, whole_time(wait));
        }
        struct spread_row row = {{task->key}, .working = task->own.work};
        sum_add(&row.working, -sum_value(&task->own.wait));
        add_row(ranks, parts->rank, row, &task->weights);
    }
}

/* CPU time without a path could be either, and is left out. */
static void add_cpu(const struct ranks *ranks, const struct leaf *leaf, enum activity activity,
                    struct map *tasks, struct times *outside)
{
    struct times *times = outside;
    if (leaf->key.path)
        times =
            &((struct rank_task *)map_get(tasks, &ranks->recording->paths.items[leaf->key.path].label))->own;
    if (activity != PATHLESS)
        sum_add(activity == WORKING ? &times->work : &times->wait, leaf->weight);
}

static uint32_t add_leaf(struct fold *fold, const struct leaf *leaf)
{
    uint32_t found = builder_node(fold->builder, leaf->key.creator, leaf->key.call);
    catch_up(fold);
    const struct trie_node *tree = fold->context.tree.paths.nodes.items;
    struct node *nodes = fold->nodes.items;
    struct sum weight = {};
    sum_add(&weight, leaf->weight);
    sum_merge(&nodes[found].total, weight);
    sum_merge(&weights_of(fold, tree[found].item)->self, weight);
    for (uint32_t node = found; node && !nodes[node].linked; node = tree[node].parent) {
        nodes[node].linked = true;
        nodes[node].next_sibling = nodes[tree[node].parent].first_child;
        nodes[tree[node].parent].first_child = node;
    }
    return found;
}

/* Totals the linked nodes, where recursion counts once, and unlinks them. */
static void add_up(struct fold *fold)
{
    const struct trie_node *tree = fold->context.tree.paths.nodes.items;
    struct node *nodes = fold->nodes.items;
    for (uint32_t node = 0; node || nodes[0].first_child;) {
        uint32_t child = nodes[node].first_child;
        if (child) {
            nodes[node].first_child = nodes[child].next_sibling;
            weights_of(fold, tree[node = child].item)->open++;
            continue;
        }
        struct weights *place = &fold->places.items[tree[node].item];
        if (!--place->open)
            sum_merge(&place->total, nodes[node].total);
        sum_merge(&nodes[tree[node].parent].total, nodes[node].total);
        nodes[node] = (struct node){.activity = nodes[node].activity};
        node = tree[node].parent;
    }
}

void rank_fold(struct ranks *ranks, const struct rank_part *parts, size_t count)
{
    struct fold *fold = fold_of(ranks);
    struct times times = {};
    bool is_cpu = metric_is(ranks->recording->sampling->metrics.items[0], ranks->filter->metric);
    struct map tasks = MAP_OF(struct rank_task);
    for (size_t i = 0; i < count; i++)
        ARRAY_EACH (leaf, parts[i].leaves) {
            uint32_t node = add_leaf(fold, leaf);
            if (is_cpu)
                add_cpu(ranks, leaf, fold->nodes.items[node].activity, &tasks, &times);
        }
    fold_tasks(ranks, parts, count, &tasks, &times);
    map_clear(&tasks);
    add_up(fold);
    ARRAY_EACH (index, fold->listed) {
        const struct place *place = &fold->context.places.items[*index];
        add_row(ranks, parts->rank, (struct spread_row){{nullptr, place->function, place->module}},
                &fold->places.items[*index]);
    }
    fold->listed.count = 0;
    *ARRAY_ADD(ranks->each) = (struct rank_row){parts->rank, parts->host, whole_time(sum_value(&times.work)),
                                                whole_time(sum_value(&times.wait))};
}
