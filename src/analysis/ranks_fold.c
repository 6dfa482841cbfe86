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

/* Of a place or a label, in this rank. */
struct weights {
    struct sum self, total;
    uint32_t open; /* how often it is on the path that is being walked */
    bool listed;
};

typedef ARRAY(struct weights) weights_array;

struct fold {
    struct context context;
    struct builder *builder;
    ARRAY(bool) named;         /* for each call: its whole path has names */
    ARRAY(uint8_t) activities; /* for each place */
    ARRAY(struct node) nodes;
    weights_array places, labels;
    ARRAY(uint32_t) listed;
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
    void *arrays[] = {fold->named.items,  fold->activities.items, fold->nodes.items,
                      fold->places.items, fold->labels.items,     fold->listed.items};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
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
    for (size_t place = fold->activities.count; place < context->places.count; place++)
        *ARRAY_ADD(fold->activities) = (uint8_t)activity_of(&context->places.items[place]);
    for (size_t node = fold->nodes.count; node < context->tree.paths.nodes.count; node++) {
        const struct trie_node *in_tree = &context->tree.paths.nodes.items[node];
        uint8_t own = fold->activities.items[in_tree->item],
                callers = fold->nodes.items[in_tree->parent].activity;
        ARRAY_ADD(fold->nodes)->activity = own == AS_CALLER || callers == IN_MPI ? callers : own;
    }
}

static struct weights *weights_of(struct fold *fold, weights_array *array, uint32_t index)
{
    struct weights *weights =
        index < array->count ? &array->items[index] : &ARRAY_REACH(*array, (size_t)index + 1)[index];
    if (!weights->listed)
        *ARRAY_ADD(fold->listed) = index;
    weights->listed = true;
    return weights;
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
    *weights = (struct weights){0};
}

struct times {
    struct sum work, wait;
};

static void fold_tasks(struct ranks *ranks, const struct rank_part *parts, size_t count, struct times *times)
{
    struct fold *fold = ranks->fold;
    for (size_t i = 0; i < count; i++)
        ARRAY_EACH (task, parts[i].tasks) {
            struct weights *weights = weights_of(fold, &fold->labels, task->label->index);
            sum_add(&weights->self, task->self);
            sum_add(&weights->total, task->total);
            if (task->label->kind == KIND_TASK)
                sum_add(ranks_surrounding(ranks, task->label) == IN_WAIT ? &times->wait : &times->work,
                        task->self);
        }
    for (size_t i = 0; i < count; i++)
        ARRAY_EACH (task, parts[i].tasks)
            if (fold->labels.items[task->label->index].listed)
                add_row(ranks, parts->rank, (struct spread_row){{task->label}},
                        &fold->labels.items[task->label->index]);
    fold->listed.count = 0;
}

/* A task's time is counted already, so CPU time inside one can only turn work into waiting. */
static void add_cpu(struct times *times, const struct leaf *leaf, bool working)
{
    if (leaf->key.surrounding == IN_NO_TASK) {
        sum_add(working ? &times->work : &times->wait, leaf->weight);
    } else if (leaf->key.surrounding == IN_WORK && !working) {
        sum_add(&times->work, -leaf->weight);
        sum_add(&times->wait, leaf->weight);
    }
}

static uint32_t add_leaf(struct fold *fold, const struct leaf *leaf)
{
    uint32_t found = builder_node(fold->builder, leaf->key.creator, leaf->key.call);
    catch_up(fold);
    const struct trie_node *tree = fold->context.tree.paths.nodes.items;
    struct node *nodes = fold->nodes.items;
    struct sum weight = {0};
    sum_add(&weight, leaf->weight);
    sum_merge(&nodes[found].total, weight);
    sum_merge(&weights_of(fold, &fold->places, tree[found].item)->self, weight);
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
            weights_of(fold, &fold->places, tree[node = child].item)->open++;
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

static uint64_t time_of(const struct sum *sum)
{
    long double value = sum_value(sum);
    return (uint64_t)MAX(MIN(value, INT64_MAX), 0);
}

void rank_fold(struct ranks *ranks, const struct rank_part *parts, size_t count)
{
    struct fold *fold = fold_of(ranks);
    struct times times = {0};
    bool is_cpu = metric_is(ranks->recording->sampling->metrics.items[0], ranks->filter->metric);
    fold_tasks(ranks, parts, count, &times);
    for (size_t i = 0; i < count; i++)
        ARRAY_EACH (leaf, parts[i].leaves) {
            uint32_t node = add_leaf(fold, leaf);
            if (is_cpu)
                add_cpu(&times, leaf, fold->nodes.items[node].activity == WORKING);
        }
    add_up(fold);
    ARRAY_EACH (index, fold->listed) {
        const struct place *place = &fold->context.places.items[*index];
        add_row(ranks, parts->rank, (struct spread_row){{NULL, place->function, place->module}},
                &fold->places.items[*index]);
    }
    fold->listed.count = 0;
    *ARRAY_ADD(ranks->each) =
        (struct rank_row){parts->rank, parts->host, time_of(&times.work), time_of(&times.wait)};
}
