#include "analysis/flame.h"

#include <math.h>

enum {
    DEEPEST = 1024,
    FRAMES_A_BYTE = 16, /* the page lists each node's frames, so depth has a price */
    /* In bytes. A node may come to have a folded child, and a stack a node for its innermost function. */
    NODE_COST = 2 * 12,
    STACK_COST = 24 + 12,
    FUNCTION_COST = 80,
};

/* A node of the tree that is being cut. */
struct branch {
    double mass; /* the weight in and under it, without signs */
    uint32_t parent, item;
    uint32_t node; /* in the flame */
    uint16_t depth;
    bool folded;
    uint32_t leaf; /* of a folded call: its function's item, if it has one */
};

struct cutter {
    struct flame *flame;
    const struct flame_source *source;
    size_t spent;
    uint32_t *function_items; /* for each place */
    struct weight *weights;   /* likewise */
};

struct row {
    struct {
        uint32_t path, call, leaf;
    } key;
    long double weight;
};

static bool spend(struct cutter *cutter, size_t cost, size_t limit)
{
    bool enough = cutter->spent + cost <= limit;
    cutter->spent += enough ? cost : 0;
    return enough;
}

static size_t text_cost(const struct text *text)
{
    size_t cost = 0;
    for (size_t i = 0; i < MIN(text->length, FLAME_NAME_LIMIT); i++) {
        unsigned char byte = (unsigned char)text->data[i];
        cost += byte < ' ' || byte > '~' || strchr("<\"\\", byte) ? ESCAPE_ROOM : 1;
    }
    return cost + (text->length > FLAME_SHORT_NAME ? MIN(cost, (size_t)ESCAPE_ROOM * FLAME_SHORT_NAME) : 0);
}

static uint32_t function_item(struct cutter *cutter, uint32_t index, size_t limit)
{
    const struct place *place = &cutter->source->context->places.items[index];
    if (!cutter->function_items[index] &&
        spend(cutter, FUNCTION_COST + text_cost(place->function) + text_cost(place->module), limit)) {
        *ARRAY_ADD(cutter->flame->functions) = (struct place_row){place, cutter->weights[index]};
        cutter->function_items[index] = (uint32_t)cutter->flame->functions.count;
    }
    return cutter->function_items[index];
}

/* The functions with the most weight of their own are named wherever they are called from. */
static void choose_functions(struct cutter *cutter, size_t limit)
{
    const struct context *context = cutter->source->context;
    place_rows rows = context_flat(context);
    cutter->function_items = memory_get(context->places.count * sizeof *cutter->function_items);
    cutter->weights = memory_get(context->places.count * sizeof *cutter->weights);
    ARRAY_EACH (row, rows) {
        uint32_t index = (uint32_t)(row->place - context->places.items);
        cutter->weights[index] = row->weight;
        if (row->weight.self != 0)
            function_item(cutter, index, limit);
    }
    free(rows.items);
}

/* A parent is at least as heavy as its child, and has a lower index. */
static int compare_branches(const void *left, const void *right, void *context)
{
    const struct branch *branches = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = ORDER(branches[b].mass, branches[a].mass);
    return order ? order : ORDER(a, b);
}

/* Gives each branch with any mass a node in `trie`, the heaviest first. */
static void cut(struct cutter *cutter, struct branch *branches, size_t count, struct trie *trie, size_t limit)
{
    uint32_t *order = memory_resize(nullptr, count, sizeof *order), used = 0;
    for (size_t i = count; --i;) {
        branches[branches[i].parent].mass += branches[i].mass;
        if (branches[i].mass > 0)
            order[used++] = (uint32_t)i;
    }
    qsort_r(order, used, sizeof *order, compare_branches, branches);
    for (size_t i = 0; i < used; i++) {
        struct branch *branch = &branches[order[i]], *parent = &branches[branch->parent];
        uint32_t item = FOLDED;
        if (!parent->folded && parent->depth < DEEPEST && cutter->spent + NODE_COST <= limit)
            item = trie == &cutter->flame->calls ? function_item(cutter, branch->item, limit) : branch->item;
        branch->folded = item == FOLDED;
        branch->depth = (uint16_t)(parent->depth + !branch->folded);
        branch->node = parent->folded ? parent->node : trie_child(trie, parent->node, item);
        cutter->spent += branch->folded ? 0 : (size_t)(NODE_COST + branch->depth / FRAMES_A_BYTE);
    }
    free(order);
}

static struct branch *branches_of(const struct trie *tree)
{
    struct branch *branches = memory_get(tree->nodes.count * sizeof *branches);
    for (size_t i = 1; i < tree->nodes.count; i++)
        branches[i] = (struct branch){0, tree->nodes.items[i].parent, tree->nodes.items[i].item};
    return branches;
}

/* Paths whose tasks have the same items become one. Sets each path's branch in `merged`. */
static struct branch *cut_paths(struct cutter *cutter, uint32_t *merged, size_t limit)
{
    const struct flame_source *source = cutter->source;
    struct trie tree;
    trie_start(&tree);
    for (size_t i = 1; i < source->path_count; i++)
        merged[i] = trie_child(&tree, merged[source->paths[i].parent],
                               source->task_items[source->paths[i].label->index]);
    struct branch *branches = branches_of(&tree);
    for (size_t i = 0; i < source->stack_count; i++)
        branches[merged[source->stacks[i].key.path]].mass += fabs((double)source->stacks[i].weight);
    cut(cutter, branches, tree.nodes.count, &cutter->flame->paths, limit);
    trie_free(&tree);
    return branches;
}

static struct branch *cut_calls(struct cutter *cutter, size_t limit)
{
    const struct flame_source *source = cutter->source;
    if (!source->context)
        return memory_get(sizeof(struct branch));
    const struct trie *tree = &source->context->tree.paths;
    struct branch *branches = branches_of(tree);
    for (size_t i = 0; i < source->stack_count; i++)
        branches[source->stacks[i].key.node].mass += fabs((double)source->stacks[i].weight);
    choose_functions(cutter, cutter->spent + (limit - cutter->spent) / 3);
    cut(cutter, branches, tree->nodes.count, &cutter->flame->calls, limit);
    for (size_t i = 1; i < tree->nodes.count; i++)
        branches[i].leaf = branches[i].folded ? cutter->function_items[branches[i].item] : 0;
    return branches;
}

static void add_row(struct map *rows, struct row row)
{
    ((struct row *)map_get(rows, &row))->weight += row.weight;
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = *(const struct row *const *)left, *b = *(const struct row *const *)right;
    int order = ORDER(fabsl(b->weight), fabsl(a->weight));
    return order ? order : memcmp(&a->key, &b->key, sizeof a->key);
}

/* Moves the heaviest rows to the flame, and leaves the rest with no callers, or even no leaf. */
static void keep_rows(struct cutter *cutter, struct map *rows, size_t limit, bool keep_leaves)
{
    struct flame *flame = cutter->flame;
    struct map rest = MAP_OF(struct row);
    ARRAY(const struct row *) sorted = {};
    MAP_EACH (struct row, row, rows)
        *ARRAY_ADD(sorted) = row;
    ARRAY_SORT(sorted, compare_rows);
    ARRAY_EACH (each, sorted) {
        struct row row = **each;
        if (spend(cutter, STACK_COST, limit)) {
            uint32_t call = row.key.call;
            call = row.key.leaf ? trie_child(&flame->calls, call, row.key.leaf) : call;
            *ARRAY_ADD(flame->stacks) = (struct stack_row){{row.key.path, call}, row.weight};
            continue;
        }
        uint32_t leaf = row.key.leaf ? row.key.leaf : flame->calls.nodes.items[row.key.call].item;
        add_row(&rest,
                (struct row){{row.key.path, trie_child(&flame->calls, 0, FOLDED), keep_leaves ? leaf : 0},
                             row.weight});
    }
    free(sorted.items);
    map_clear(rows);
    *rows = rest;
}

size_t flame_make(struct flame *flame, const struct flame_source *source, size_t size)
{
    struct cutter cutter = {flame, source};
    *flame = (struct flame){};
    trie_start(&flame->paths);
    trie_start(&flame->calls);
    uint32_t *merged = memory_get((source->path_count + 1) * sizeof *merged);
    struct branch *paths = cut_paths(&cutter, merged, source->context ? size / 24 : size / 4);
    /* Each path keeps a stack in the end, whatever that costs. */
    size_t last_rows = MIN(flame->paths.nodes.count, source->stack_count) * STACK_COST;
    struct branch *calls = cut_calls(&cutter, MAX(size * 5 / 8, cutter.spent));

    struct map rows = MAP_OF(struct row);
    for (const struct stack_row *stack = source->stacks; stack < source->stacks + source->stack_count;
         stack++) {
        const struct branch *path = &paths[merged[stack->key.path]], *call = &calls[stack->key.node];
        if (stack->weight != 0)
            add_row(&rows, (struct row){{path->node, call->node, call->leaf}, stack->weight});
    }
    size_t limit = size - MIN(size, last_rows), left = limit - MIN(limit, cutter.spent);
    if (source->context && rows.count * STACK_COST > left) {
        keep_rows(&cutter, &rows, limit - left / 3, true);
        keep_rows(&cutter, &rows, limit, false);
    }
    keep_rows(&cutter, &rows, SIZE_MAX, false);

    FREE_ALL(merged, paths, calls, cutter.function_items, cutter.weights);
    return cutter.spent;
}

void flame_free(struct flame *flame)
{
    trie_free(&flame->paths);
    trie_free(&flame->calls);
    free(flame->functions.items);
    free(flame->stacks.items);
}
