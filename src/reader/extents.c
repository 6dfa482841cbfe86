#include "reader/extents.h"

#include <search.h>

static int compare_ranges(const void *left, const void *right)
{
    const struct extent *a = left, *b = right;
    return a->end <= b->start ? -1 : a->start >= b->end;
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
    void **tree = &extents->trees[extent->layer];
    struct extent *const *found = extent->waits ? NULL : tfind(extent, tree, compare_ranges);
    if (found && *found == extent)
        tdelete(extent, tree, compare_ranges);
    if (extent->waits)
        list_remove(&extents->waiting[extent->layer], &extent->link);
    list_append(&extents->spare, &extent->link);
}

/* An older extent in its way was released by a call that we did not see. */
static void plant(void **tree, struct extent *extent)
{
    for (struct extent *const *found;
         extent->start < extent->end && (found = tsearch(extent, tree, compare_ranges)) && *found != extent;)
        tdelete(*found, tree, compare_ranges);
    extent->waits = false;
}

struct extent *extents_find(struct extents *extents, enum layer layer, uint64_t start, uint64_t end)
{
    LIST_EACH (link, &extents->waiting[layer])
        plant(&extents->trees[layer], CONTAINER_OF(link, struct extent, link));
    extents->waiting[layer] = (struct list){0};
    struct extent *const *found =
        start < end ? tfind(&(struct extent){start, end}, &extents->trees[layer], compare_ranges) : NULL;
    return found ? *found : NULL;
}

static void leave_to_pool(void *extent)
{
    (void)extent;
}

void extents_free(struct extents *extents)
{
    for (size_t layer = 0; layer < LAYERS; layer++)
        tdestroy(extents->trees[layer], leave_to_pool);
    pool_clear(&extents->pool);
}
