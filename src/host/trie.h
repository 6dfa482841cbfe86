/* A tree in which equal paths of numbers are one node. What nodes stand for is kept beside it, by index. */
#pragma once

#include "base/map.h"
#include "host/host.h"

struct trie_node {
    uint32_t parent, item; /* a node comes after its parent; node 0 is the root, and has no item */
    uint32_t first_child, next_sibling;
};

struct trie {
    ARRAY(struct trie_node) nodes;
    struct map later_children;
};

void trie_start(struct trie *trie);
void trie_free(struct trie *trie);
/* Finds the child, or adds it as the last node. */
uint32_t trie_child(struct trie *trie, uint32_t parent, uint32_t item);
/* Puts each node's children in order, given pointers to their indexes. After that none can be added. */
void trie_sort(struct trie *trie, int (*compare)(const void *, const void *, void *), void *context);
/* Steps through the nodes depth first, from node 0 at depth 0 until it returns 0 again. */
uint32_t trie_next(const struct trie *trie, uint32_t node, uint32_t *depth);
