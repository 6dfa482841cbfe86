#include "analysis/call_tree.h"

void call_tree_add(struct call_tree *tree, uint32_t node, long double weight)
{
    ARRAY_REACH(tree->weights, (size_t)node + 1)[node].self += weight;
}

void call_tree_sum(struct call_tree *tree)
{
    struct weight *weights = ARRAY_REACH(tree->weights, tree->paths.nodes.count);
    for (size_t node = tree->paths.nodes.count; --node;) {
        weights[node].total += weights[node].self;
        weights[tree->paths.nodes.items[node].parent].total += weights[node].total;
    }
}

static int compare_nodes(const void *left, const void *right, void *context)
{
    const struct weight *weights = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = ORDER(weights[b].total, weights[a].total);
    return order ? order : ORDER(a, b);
}

void call_tree_sort(struct call_tree *tree)
{
    trie_sort(&tree->paths, compare_nodes, tree->weights.items);
}

void call_tree_free(struct call_tree *tree)
{
    trie_free(&tree->paths);
    free(tree->weights.items);
}

struct weight *call_tree_flatten(const struct call_tree *tree, size_t count)
{
    struct weight *flat = memory_get(count * sizeof *flat);
    /* For each item, the outermost node that had it on the latest path with it. */
    struct {
        uint32_t node, depth;
    } *outermost = memory_get(count * sizeof *outermost);
    uint32_t *path = memory_get(tree->paths.nodes.count * sizeof *path);
    for (uint32_t node = 0, depth = 0; (node = trie_next(&tree->paths, node, &depth));) {
        uint32_t item = tree->paths.nodes.items[node].item, outer_depth = outermost[item].depth;
        path[depth] = node;
        flat[item].self += tree->weights.items[node].self;
        if (outer_depth && outer_depth < depth && path[outer_depth] == outermost[item].node)
            continue;
        flat[item].total += tree->weights.items[node].total;
        outermost[item].node = node;
        outermost[item].depth = depth;
    }
    free(path);
    free(outermost);
    return flat;
}

struct call_tree call_tree_invert(const struct call_tree *tree)
{
    const struct trie_node *nodes = tree->paths.nodes.items;
    struct call_tree callers = {};
    trie_start(&callers.paths);
    for (uint32_t leaf = 1; leaf < tree->paths.nodes.count; leaf++) {
        if (tree->weights.items[leaf].self == 0)
            continue;
        uint32_t inverted = 0;
        for (uint32_t node = leaf; node; node = nodes[node].parent)
            inverted = trie_child(&callers.paths, inverted, nodes[node].item);
        call_tree_add(&callers, inverted, tree->weights.items[leaf].self);
    }
    call_tree_sum(&callers);
    return callers;
}
