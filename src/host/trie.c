#include "host/trie.h"

/* Most nodes have one child, which is found without the map. */
struct later_child {
    struct {
        uint32_t parent, item;
    } key;
    uint32_t node;
};

void trie_start(struct trie *trie)
{
    *trie = (struct trie){.later_children = MAP_OF(struct later_child)};
    ARRAY_REACH(trie->nodes, 1);
}

void trie_free(struct trie *trie)
{
    free(trie->nodes.items);
    map_clear(&trie->later_children);
}

uint32_t trie_child(struct trie *trie, uint32_t parent, uint32_t item)
{
    uint32_t first = trie->nodes.items[parent].first_child, node = (uint32_t)trie->nodes.count;
    if (first && trie->nodes.items[first].item == item)
        return first;
    struct later_child *later =
        first ? map_get(&trie->later_children, &(struct later_child){{parent, item}}) : nullptr;
    if (later && later->node)
        return later->node;
    struct trie_node *added = ARRAY_ADD(trie->nodes), *nodes = trie->nodes.items;
    *added = (struct trie_node){parent, item, .next_sibling = later ? nodes[first].next_sibling : 0};
    if (later)
        nodes[first].next_sibling = later->node = node;
    else
        nodes[parent].first_child = node;
    return node;
}

void trie_sort(struct trie *trie, int (*compare)(const void *, const void *, void *), void *context)
{
    struct trie_node *nodes = trie->nodes.items;
    uint32_t *children = memory_resize(nullptr, trie->nodes.count, sizeof *children);
    ARRAY_EACH (parent, trie->nodes) {
        size_t count = 0;
        for (uint32_t child = parent->first_child; child; child = nodes[child].next_sibling)
            children[count++] = child;
        qsort_r(children, count, sizeof *children, compare, context);
        for (parent->first_child = 0; count--; parent->first_child = children[count])
            nodes[children[count]].next_sibling = parent->first_child;
    }
    free(children);
}

uint32_t trie_next(const struct trie *trie, uint32_t node, uint32_t *depth)
{
    const struct trie_node *nodes = trie->nodes.items;
    if (nodes[node].first_child) {
        ++*depth;
        return nodes[node].first_child;
    }
    for (; node && !nodes[node].next_sibling; --*depth)
        node = nodes[node].parent;
    return nodes[node].next_sibling;
}
