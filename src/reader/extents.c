/* Each layer is a splay tree, since one search is nearly always close to the one before. */
#include "reader/extents.h"

enum { BELOW, ABOVE };

static bool holds(const struct extent *extent, uint64_t address)
{
    return address - extent->start < extent->end - extent->start;
}

/* Returns the new root: the extent that holds the address, or else one of the two next to it. */
static struct extent *splay(struct extent *root, uint64_t address)
{
    struct extent *passed[2] = {nullptr, nullptr}, **ends[2] = {&passed[BELOW], &passed[ABOVE]};
    if (!root)
        return nullptr;
    while (!holds(root, address)) {
        bool side = address > root->start;
        struct extent *next = root->sides[side];
        if (next && !holds(next, address) && (address > next->start) == side) {
            root->sides[side] = next->sides[!side];
            next->sides[!side] = root;
            root = next;
            next = root->sides[side];
        }
        if (!next)
            break;
        *ends[!side] = root;
        ends[!side] = &root->sides[side];
        root = next;
    }
    for (int side = BELOW; side <= ABOVE; side++) {
        *ends[side] = root->sides[side];
        root->sides[side] = passed[side];
    }
    return root;
}

/* The first extent that ends after the address, or NULL. */
static struct extent *first_from(struct extent **tree, uint64_t address)
{
    struct extent *root = *tree = splay(*tree, address);
    if (!root || root->end > address)
        return root;
    return root->sides[ABOVE] = splay(root->sides[ABOVE], address);
}

/* Does nothing if the extent is not in the tree. */
static void uproot(struct extent **tree, struct extent *extent)
{
    if ((*tree = splay(*tree, extent->start)) != extent)
        return;
    struct extent *below = splay(extent->sides[BELOW], extent->start);
    if (below)
        below->sides[ABOVE] = extent->sides[ABOVE];
    *tree = below ? below : extent->sides[ABOVE];
}

/* An older extent in its way was released by a call that we did not see. */
static void plant(struct extent **tree, struct extent *extent)
{
    extent->waits = false;
    if (extent->start >= extent->end)
        return;
    for (struct extent *old; (old = first_from(tree, extent->start)) && old->start < extent->end;)
        uproot(tree, old);
    struct extent *root = *tree;
    bool side = root && extent->start > root->start;
    extent->sides[!side] = root;
    extent->sides[side] = root ? root->sides[side] : nullptr;
    if (root)
        root->sides[side] = nullptr;
    *tree = extent;
}

struct extent *extents_add(struct extents *extents, const struct extent *model)
{
    struct link *spare = extents->spare.last;
    if (spare)
        list_remove(&extents->spare, spare);
    struct extent *extent =
        spare ? CONTAINER_OF(spare, struct extent, link) : pool_get(&extents->pool, sizeof *extent);
    *extent = *model;
    extent->waits = true;
    list_append(&extents->waiting[extent->layer], &extent->link);
    return extent;
}

void extents_remove(struct extents *extents, struct extent *extent)
{
    if (extent->waits)
        list_remove(&extents->waiting[extent->layer], &extent->link);
    else
        uproot(&extents->trees[extent->layer], extent);
    list_append(&extents->spare, &extent->link);
}

struct extent *extents_find(struct extents *extents, enum layer layer, uint64_t start, uint64_t end)
{
    LIST_EACH (link, &extents->waiting[layer])
        plant(&extents->trees[layer], CONTAINER_OF(link, struct extent, link));
    extents->waiting[layer] = (struct list){};
    struct extent *found = start < end ? first_from(&extents->trees[layer], start) : nullptr;
    return found && found->start < end ? found : nullptr;
}

void extents_free(struct extents *extents)
{
    pool_clear(&extents->pool);
}
