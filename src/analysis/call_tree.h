/* A tree of calls in which equal paths are one node. It holds functions, or the lines of functions. */
#pragma once

#include "base/map.h"
#include "host/host.h"

/* Weights are long doubles, which hold every 64-bit integer exactly. */
struct weight {
    long double self, total;
};

struct tree_node {
    uint32_t parent, item; /* a node comes after its parent; node 0 is the root, and has no item */
    uint32_t first_child, next_sibling;
    struct weight weight;
};

struct call_tree {
    ARRAY(struct tree_node) nodes;
    struct map later_children;
};

void call_tree_start(struct call_tree *tree);
void call_tree_free(struct call_tree *tree);
/* Finds the child, or adds it. */
uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t item);

/* Makes the totals from the nodes' own weights. */
void call_tree_sum(struct call_tree *tree);
/* Puts each node's children in order, the largest first. After that none can be added. */
void call_tree_sort(struct call_tree *tree);
/* Steps through the nodes depth first, from node 0 at depth 0 until it returns 0 again. */
uint32_t call_tree_next(const struct call_tree *tree, uint32_t node, uint32_t *depth);

/* The weight of each of `count` items, where recursion counts once. The caller frees it. */
struct weight *call_tree_flatten(const struct call_tree *tree, size_t count);
/* Starts `callers` as the same paths from their other end. A node's total is the weight that came that way.
 */
void call_tree_invert(const struct call_tree *tree, struct call_tree *callers);
