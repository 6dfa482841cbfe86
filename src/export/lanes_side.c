/* Gives each span the first side lane that is free, in logarithmic time however many are open. */
#include "export/lanes.h"

/* The side lanes of one name. `free_from` is a binary tree, with its root at 1, whose leaves say when each
 * lane is free, and whose other nodes hold the earliest time below them. */
struct side_lanes {
    const struct text *name;
    ARRAY(struct lane *) lanes;
    size_t leaves;
    int64_t *free_from;
};

struct known_side {
    struct {
        const struct lane *parent;
        const struct text *domain;
        uint64_t kind;
    } key;
    struct side_lanes *side;
};

constexpr int64_t TAKEN = INT64_MAX;

static void set_free_from(struct side_lanes *side, size_t number, int64_t time)
{
    int64_t *tree = side->free_from;
    size_t node = side->leaves + number;
    for (tree[node] = time; (node /= 2);)
        tree[node] = MIN(tree[2 * node], tree[2 * node + 1]);
}

/* Lanes that have yet to be made are free at any time. */
static void grow(struct side_lanes *side)
{
    size_t old = side->leaves, leaves = side->leaves = MAX(2 * old, 1);
    int64_t *tree = memory_resize(nullptr, 2 * leaves, sizeof *tree);
    for (size_t i = 0; i < leaves; i++)
        tree[leaves + i] = i < old ? side->free_from[old + i] : INT64_MIN;
    for (size_t node = leaves - 1; node; node--)
        tree[node] = MIN(tree[2 * node], tree[2 * node + 1]);
    free(side->free_from);
    side->free_from = tree;
}

static struct side_lanes *side_for(struct lanes *lanes, const struct lane *parent, const struct span *span)
{
    bool by_domain = span->kind == KIND_OVERLAPPED || span->kind == KIND_REGION;
    const struct text *domain = by_domain ? span->domain : &no_text;
    struct known_side *known = map_get(&lanes->sides, &(struct known_side){{parent, domain, span->kind}});
    if (!known->side) {
        known->side = memory_get(sizeof *known->side);
        known->side->name =
            pool_format(&lanes->recording->pool, "%s%s%s%ss", domain->data, domain->length ? " " : "",
                        span->kind == KIND_TASK ? "overlapping " : "",
                        span->kind == KIND_OVERLAPPED ? "overlapped task" : kind_name(span->kind));
    }
    return known->side;
}

struct lane *side_take(struct lanes *lanes, const struct lane *parent, const struct span *span)
{
    struct side_lanes *side = side_for(lanes, parent, span);
    if (!side->leaves || side->free_from[1] > span->begin)
        grow(side);
    size_t node = 1;
    while (node < side->leaves)
        node = 2 * node + (side->free_from[2 * node] > span->begin);
    size_t number = node - side->leaves;
    set_free_from(side, number, TAKEN);
    if (number == side->lanes.count)
        *ARRAY_ADD(side->lanes) = lanes_add(lanes, (struct lane){.role = LANE_SIDE,
                                                                 .parent = parent,
                                                                 .name = side->name,
                                                                 .number = (uint32_t)number,
                                                                 .side = side});
    return side->lanes.items[number];
}

void side_release(struct lane *lane)
{
    set_free_from(lane->side, lane->number, lane->now);
}

void sides_start(struct lanes *lanes)
{
    lanes->sides = MAP_OF(struct known_side);
}

void sides_clear(struct lanes *lanes)
{
    MAP_EACH (struct known_side, known, &lanes->sides) {
        free(known->side->lanes.items);
        free(known->side->free_from);
        free(known->side);
    }
    map_clear(&lanes->sides);
}
