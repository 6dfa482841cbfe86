/* Makes the calling context tree from the recording's calls, which are instructions. */
#include "analysis/profile.h"

struct known_place {
    struct place key;
    uint32_t index_plus_one;
};

/* A call's node depends on the node that its thread hangs under. */
struct placed {
    uint32_t node, base_plus_one;
};

struct builder {
    struct context *context;
    struct recording *recording;
    bool by_line;
    struct map places;
    ARRAY(uint32_t) frame_places; /* those of each site's frames in a row */
    ARRAY(uint32_t) site_rows;    /* where each site's row begins, plus one */
    ARRAY(uint32_t) pending;
    ARRAY(struct placed) placed; /* for each call */
    uint32_t creator, base;      /* the latest creator, and its node */
};

static uint32_t place_index(struct builder *builder, struct place place)
{
    struct known_place *known = map_get(&builder->places, &place);
    if (!known->index_plus_one) {
        *ARRAY_ADD(builder->context->places) = place;
        known->index_plus_one = (uint32_t)builder->context->places.count;
    }
    return known->index_plus_one - 1;
}

static uint32_t add_label(struct builder *builder, uint32_t parent, const char *name)
{
    struct place place = {pool_intern(&builder->recording->pool, text_of(name)), &no_text, &no_text};
    return trie_child(&builder->context->tree.paths, parent, place_index(builder, place));
}

static uint32_t add_frames(struct builder *builder, uint32_t node, const struct site *site)
{
    uint32_t *row = &ARRAY_REACH(builder->site_rows, (size_t)site->index + 1)[site->index];
    if (!*row) {
        *row = (uint32_t)builder->frame_places.count + 1;
        for (uint32_t i = 0; i < site->frame_count; i++) {
            const struct frame *frame = &site->frames[i];
            struct place place = {frame->function, site->module, builder->by_line ? frame->file : &no_text,
                                  builder->by_line ? frame->line : 0};
            *ARRAY_ADD(builder->frame_places) = place_index(builder, place);
        }
    }
    for (uint32_t i = 0; i < site->frame_count; i++)
        node = trie_child(&builder->context->tree.paths, node, builder->frame_places.items[*row - 1 + i]);
    return node;
}

/* The node of a call, with whole paths starting under `base`. */
static uint32_t node_of(struct builder *builder, uint32_t base, uint32_t call)
{
    for (; call > NODE_UNSAMPLED && builder->placed.items[call].base_plus_one != base + 1;
         call = builder->recording->sampling->paths.nodes.items[call].parent)
        *ARRAY_ADD(builder->pending) = call;
    uint32_t node = call == NODE_ROOT        ? base
                    : call == NODE_PARTIAL   ? add_label(builder, 0, "[partial]")
                    : call == NODE_UNSAMPLED ? add_label(builder, 0, "[unsampled]")
                                             : builder->placed.items[call].node;
    while (builder->pending.count) {
        call = builder->pending.items[--builder->pending.count];
        node = add_frames(builder, node, builder->recording->sampling->calls.items[call].site);
        builder->placed.items[call] = (struct placed){node, base + 1};
    }
    return node;
}

static int compare_tallies(const void *left, const void *right)
{
    const struct sample_tally *a = left, *b = right;
    int order = ORDER(a->key.creator, b->key.creator);
    order = order ? order : ORDER(a->key.call, b->key.call);
    return order ? order : ORDER(a->key.path, b->key.path);
}

static int compare_stacks(const void *left, const void *right)
{
    const struct stack_row *a = left, *b = right;
    return a->key.path != b->key.path ? ORDER(a->key.path, b->key.path) : ORDER(a->key.node, b->key.node);
}

static void merge_stacks(struct context *context)
{
    ARRAY_SORT(context->stacks, compare_stacks);
    size_t kept = 0;
    ARRAY_EACH (stack, context->stacks)
        if (kept && compare_stacks(stack, &context->stacks.items[kept - 1]) == 0)
            context->stacks.items[kept - 1].weight += stack->weight;
        else
            context->stacks.items[kept++] = *stack;
    context->stacks.count = kept;
}

struct builder *builder_new(struct context *context, struct recording *recording, bool by_line)
{
    struct builder *builder = memory_get(sizeof *builder);
    *builder = (struct builder){context, recording, by_line, MAP_OF(struct known_place)};
    *context = (struct context){};
    trie_start(&context->tree.paths);
    return builder;
}

/* ittprof's own frames are left out of paths, but the time spent in them is shown. */
uint32_t builder_node(struct builder *builder, uint32_t creator, uint32_t call)
{
    const struct sampling *sampling = builder->recording->sampling;
    const struct site *site = sampling->calls.items[call].site;
    ARRAY_REACH(builder->placed, sampling->calls.count);
    if (creator != builder->creator)
        builder->base = creator ? node_of(builder, 0, creator) : 0;
    builder->creator = creator;
    uint32_t node = node_of(builder, builder->base, call);
    return node && !(site && site->ours) ? node : add_label(builder, node, site ? "[ittprof]" : "[unknown]");
}

void builder_free(struct builder *builder)
{
    FREE_ALL(builder->placed.items, builder->pending.items, builder->site_rows.items,
             builder->frame_places.items);
    map_clear(&builder->places);
    free(builder);
}

void context_make_of(struct context *context, const struct profile *profile, const struct metric *metric,
                     bool by_line)
{
    struct builder *builder = builder_new(context, profile->recording, by_line);
    ARRAY(struct sample_tally) tallies = {};
    MAP_EACH (struct sample_tally, tally, &profile->tallies)
        if (metric && tally->key.metric == metric->index)
            *ARRAY_ADD(tallies) = *tally;
    ARRAY_SORT(tallies, compare_tallies);
    ARRAY_EACH (tally, tallies) {
        struct stack_row stack = {
            {tally->key.path, builder_node(builder, tally->key.creator, tally->key.call)},
            sum_value(&tally->weight)};
        call_tree_add(&context->tree, stack.key.node, stack.weight);
        *ARRAY_ADD(context->stacks) = stack;
    }
    call_tree_sum(&context->tree);
    merge_stacks(context);
    free(tallies.items);
    builder_free(builder);
}

void context_make(struct context *context, const struct profile *profile, bool by_line)
{
    context_make_of(context, profile, profile->metric, by_line);
}

void context_free(struct context *context)
{
    call_tree_free(&context->tree);
    free(context->places.items);
    free(context->stacks.items);
}
