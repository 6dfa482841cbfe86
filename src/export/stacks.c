#include "export/stacks.h"

struct known_stack {
    struct stack_key key;
    uint32_t number_plus_one;
};

void stacks_start(struct stacks *stacks, struct recording *recording, const struct filter *filter)
{
    *stacks = (struct stacks){recording, filter, .numbers = MAP_OF(struct known_stack)};
}

uint32_t stacks_add(struct stacks *stacks, uint32_t owner, const struct sample *sample)
{
    struct stack_key key = {sample->metric, owner, sample->path,
                            stacks->filter->creators ? sample->creator : 0, sample->call};
    struct known_stack *known = map_get(&stacks->numbers, &key);
    if (!known->number_plus_one) {
        ARRAY_ADD(stacks->all)->key = key;
        known->number_plus_one = (uint32_t)stacks->all.count;
    }
    struct sampled_stack *stack = &stacks->all.items[known->number_plus_one - 1];
    stack->count += !(sample->flags & SAMPLE_ADDITION);
    stack->weight += sample->weight;
    return known->number_plus_one - 1;
}

void stacks_add_chosen(struct stacks *stacks, uint32_t owner, const struct sample *sample)
{
    if (metric_is(sample->metric, stacks->filter->metric))
        stacks_add(stacks, owner, sample);
}

/* What a spooled sample's `what` holds below the number of its stack. */
enum { IS_COUNTED = 1, IS_TIMED = 2, IS_REAL = 4, FLAG_BITS = 3 };

struct spooled stacks_spooled(struct stacks *stacks, uint32_t owner, const struct sample *sample)
{
    bool real = sample->flags & SAMPLE_REAL || sample->weight < 0 || sample->weight > UINT64_MAX;
    uint64_t stack = stacks_add(stacks, owner, sample),
             flags = (sample->flags & SAMPLE_ADDITION ? 0 : IS_COUNTED) |
                     (sample->flags & SAMPLE_OFF_TIMELINE ? 0 : IS_TIMED) | (real ? IS_REAL : 0),
             bits = real ? value_bits(&(double){(double)sample->weight}, VALUE_DOUBLE)
                         : (uint64_t)sample->weight;
    return (struct spooled){sample->time, stack << FLAG_BITS | flags, bits};
}

struct kept_sample stacks_unspooled(const struct stacks *stacks, const struct spooled *record)
{
    return (struct kept_sample){&stacks->all.items[record->what >> FLAG_BITS], record->what & IS_COUNTED,
                                record->what & IS_TIMED, record->what & IS_REAL ? VALUE_DOUBLE : VALUE_U64};
}

static int compare_creators(const void *left, const void *right)
{
    const struct sampled_stack *a = *(struct sampled_stack *const *)left,
                               *b = *(struct sampled_stack *const *)right;
    return a->key.creator != b->key.creator ? ORDER(a->key.creator, b->key.creator) : ORDER(a, b);
}

/* The builder starts afresh whenever the creator changes. */
void stacks_finish(struct stacks *stacks, bool by_line)
{
    ARRAY(struct sampled_stack *) order = {};
    map_clear(&stacks->numbers);
    ARRAY_EACH (stack, stacks->all)
        *ARRAY_ADD(order) = stack;
    if (stacks->filter->creators)
        ARRAY_SORT(order, compare_creators);
    struct builder *builder = builder_new(&stacks->context, stacks->recording, by_line);
    ARRAY_EACH (stack, order)
        (*stack)->node = builder_node(builder, (*stack)->key.creator, (*stack)->key.call);
    builder_free(builder);
    free(order.items);
}

static int compare_stacks(const void *left, const void *right)
{
    const struct sampled_stack *a = left, *b = right;
    int order = ORDER(a->key.owner, b->key.owner);
    order = order ? order : ORDER(a->key.path, b->key.path);
    order = order ? order : ORDER(a->node, b->node);
    return order ? order : ORDER(a->key.metric->index, b->key.metric->index);
}

void stacks_merge(struct stacks *stacks)
{
    size_t kept = 0;
    ARRAY_SORT(stacks->all, compare_stacks);
    ARRAY_EACH (stack, stacks->all) {
        struct sampled_stack *last = kept ? &stacks->all.items[kept - 1] : nullptr;
        if (last && compare_stacks(stack, last) == 0) {
            last->count += stack->count;
            last->weight += stack->weight;
        } else {
            stacks->all.items[kept++] = *stack;
        }
    }
    stacks->all.count = kept;
}

size_t stacks_next_owner(const struct stacks *stacks, size_t first)
{
    const struct sampled_stack *all = stacks->all.items;
    return LOWER_BOUND(i, stacks->all.count, all[i].key.owner <= all[first].key.owner);
}

void stacks_free(struct stacks *stacks)
{
    context_free(&stacks->context);
    free(stacks->all.items);
    free(stacks->trunks.items);
    free(stacks->chain.items);
}

const index_list *stacks_frames(struct stacks *stacks, uint32_t node)
{
    const struct trie_node *nodes = stacks->context.tree.paths.nodes.items;
    for (stacks->chain.count = 0; node; node = nodes[node].parent)
        *ARRAY_ADD(stacks->chain) = nodes[node].item;
    return &stacks->chain;
}

/* A path comes after its parent, so one pass finds them all. */
static void find_trunks(struct stacks *stacks)
{
    const struct path *paths = stacks->recording->paths.items;
    struct trunk *trunks = ARRAY_REACH(stacks->trunks, stacks->recording->paths.count);
    for (uint32_t path = 1; path < stacks->trunks.count; path++) {
        struct trunk around = trunks[paths[path].parent];
        trunks[path] = (struct trunk){around.depth + 1, around.depth < MOST_TASKS / 2 ? path : around.path};
    }
}

const index_list *stacks_tasks(struct stacks *stacks, uint32_t path)
{
    if (path && !stacks->trunks.count)
        find_trunks(stacks);
    for (stacks->chain.count = 0; path; path = stacks->recording->paths.items[path].parent) {
        if (stacks->chain.count == MOST_TASKS / 2 && stacks->trunks.items[path].path != path) {
            path = stacks->trunks.items[path].path;
            recording_problem(
                stacks->recording,
                "tasks nest more than %d deep, and the stacks of their samples lack those in the middle",
                MOST_TASKS);
        }
        *ARRAY_ADD(stacks->chain) = path;
    }
    return &stacks->chain;
}
