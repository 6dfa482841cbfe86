/* Call paths with their weights. The items are functions, or the lines of functions. */
#pragma once

#include "host/trie.h"

/* Long doubles hold every 64-bit integer exactly. */
struct weight {
    long double self, total;
};

struct call_tree {
    struct trie paths;
    ARRAY(struct weight) weights; /* of each node, once they are summed */
};

/* Adds to the node's own weight. */
void call_tree_add(struct call_tree *tree, uint32_t node, long double weight);
/* Makes the totals, once all is added. */
void call_tree_sum(struct call_tree *tree);
/* The largest children first. */
void call_tree_sort(struct call_tree *tree);
void call_tree_free(struct call_tree *tree);

/* The weight of each of `count` items, where recursion counts once. The caller frees it. */
struct weight *call_tree_flatten(const struct call_tree *tree, size_t count);
/* The same paths from their other end. A node's total is the weight that came that way. */
struct call_tree call_tree_invert(const struct call_tree *tree);
