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

static int compare_creators(const void *left, const void *right)
{
    const struct sampled_stack *a = *(struct sampled_stack *const *)left,
                               *b = *(struct sampled_stack *const *)right;
    return a->key.creator != b->key.creator ? ORDER(a->key.creator, b->key.creator) : ORDER(a, b);
}

/* The builder starts afresh whenever the creator changes. */
void stacks_finish(struct stacks *stacks, bool by_line)
{
    ARRAY(struct sampled_stack *) order = {0};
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
        struct sampled_stack *last = kept ? &stacks->all.items[kept - 1] : NULL;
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
    free(stacks->chain.items);
}

const index_list *stacks_frames(struct stacks *stacks, uint32_t node)
{
    const struct trie_node *nodes = stacks->context.tree.paths.nodes.items;
    for (stacks->chain.count = 0; node; node = nodes[node].parent)
        *ARRAY_ADD(stacks->chain) = nodes[node].item;
    return &stacks->chain;
}

const index_list *stacks_tasks(struct stacks *stacks, uint32_t path)
{
    for (stacks->chain.count = 0; path; path = stacks->recording->paths.items[path].parent)
        *ARRAY_ADD(stacks->chain) = path;
    return &stacks->chain;
}
