#include "analysis/call_tree.h"

/* Most nodes have one child, which is found without the map. */
struct later_child {
    struct {
        uint32_t parent, item;
    } key;
    uint32_t node;
};

void call_tree_start(struct call_tree *tree)
{
    *tree = (struct call_tree){.later_children = MAP_OF(struct later_child)};
    ARRAY_REACH(tree->nodes, 1);
}

void call_tree_free(struct call_tree *tree)
{
    free(tree->nodes.items);
    map_clear(&tree->later_children);
}

uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t item)
{
    uint32_t first = tree->nodes.items[parent].first_child, node = (uint32_t)tree->nodes.count;
    if (first && tree->nodes.items[first].item == item)
        return first;
    struct later_child *later =
        first ? map_get(&tree->later_children, &(struct later_child){{parent, item}}) : NULL;
    if (later && later->node)
        return later->node;
    struct tree_node *added = ARRAY_ADD(tree->nodes), *nodes = tree->nodes.items;
    added->parent = parent;
    added->item = item;
    if (later) {
        added->next_sibling = nodes[first].next_sibling;
        nodes[first].next_sibling = later->node = node;
    } else {
        nodes[parent].first_child = node;
    }
    return node;
}

void call_tree_sum(struct call_tree *tree)
{
    struct tree_node *nodes = tree->nodes.items;
    for (size_t node = tree->nodes.count; node--;) {
        nodes[node].weight.total += nodes[node].weight.self;
        if (node)
            nodes[nodes[node].parent].weight.total += nodes[node].weight.total;
    }
}

static int compare_nodes(const void *left, const void *right, void *context)
{
    const struct tree_node *nodes = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = ORDER(nodes[b].weight.total, nodes[a].weight.total);
    return order ? order : ORDER(a, b);
}

void call_tree_sort(struct call_tree *tree)
{
    struct tree_node *nodes = tree->nodes.items;
    uint32_t *children = memory_resize(NULL, tree->nodes.count, sizeof *children);
    ARRAY_EACH (parent, tree->nodes) {
        size_t count = 0;
        for (uint32_t child = parent->first_child; child; child = nodes[child].next_sibling)
            children[count++] = child;
        qsort_r(children, count, sizeof *children, compare_nodes, nodes);
        for (parent->first_child = 0; count--; parent->first_child = children[count])
            nodes[children[count]].next_sibling = parent->first_child;
    }
    free(children);
}

uint32_t call_tree_next(const struct call_tree *tree, uint32_t node, uint32_t *depth)
{
    const struct tree_node *nodes = tree->nodes.items;
    if (nodes[node].first_child) {
        ++*depth;
        return nodes[node].first_child;
    }
    for (; node && !nodes[node].next_sibling; --*depth)
        node = nodes[node].parent;
    return nodes[node].next_sibling;
}

struct weight *call_tree_flatten(const struct call_tree *tree, size_t count)
{
    struct weight *weights = memory_get(count * sizeof *weights);
    /* For each item, the outermost node that had it on the latest path with it. */
    struct {
        uint32_t node, depth;
    } *outermost = memory_get(count * sizeof *outermost);
    uint32_t *path = memory_resize(NULL, tree->nodes.count, sizeof *path);
    for (uint32_t node = 0, depth = 0; (node = call_tree_next(tree, node, &depth));) {
        const struct tree_node *each = &tree->nodes.items[node];
        uint32_t outer_depth = outermost[each->item].depth;
        path[depth] = node;
        weights[each->item].self += each->weight.self;
        if (outer_depth && outer_depth < depth && path[outer_depth] == outermost[each->item].node)
            continue;
        weights[each->item].total += each->weight.total;
        outermost[each->item].node = node;
        outermost[each->item].depth = depth;
    }
    free(path);
    free(outermost);
    return weights;
}

void call_tree_invert(const struct call_tree *tree, struct call_tree *callers)
{
    const struct tree_node *nodes = tree->nodes.items;
    call_tree_start(callers);
    ARRAY_EACH (leaf, tree->nodes) {
        if (leaf->weight.self == 0)
            continue;
        uint32_t inverted = 0;
        for (const struct tree_node *node = leaf; node != nodes; node = &nodes[node->parent])
            inverted = call_tree_child(callers, inverted, node->item);
        callers->nodes.items[inverted].weight.self += leaf->weight.self;
    }
    call_tree_sum(callers);
}
