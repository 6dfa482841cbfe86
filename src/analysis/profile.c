#include "analysis/profile.h"

void profile_start(struct profile *profile, struct recording *recording, const struct filter *filter)
{
    *profile = (struct profile){recording, filter, .tallies = MAP_OF(struct sample_tally)};
}

void profile_take(struct profile *profile, const struct sample *sample)
{
    struct sample_tally key = {
        {profile->filter->creators ? sample->creator : 0, sample->call, sample->path, sample->metric->index}};
    sum_add(&((struct sample_tally *)map_get(&profile->tallies, &key))->weight, sample->weight);
}

void profile_finish(struct profile *profile)
{
    profile->metric = sampling_metric(profile->recording->sampling, profile->filter->metric);
}

void profile_free(struct profile *profile)
{
    map_clear(&profile->tallies);
}

static int compare_places(const void *left, const void *right)
{
    const struct place_row *a = left, *b = right;
    int order = ORDER(b->weight.self, a->weight.self);
    order = order ? order : ORDER(b->weight.total, a->weight.total);
    order = order ? order : text_compare(a->place->function, b->place->function);
    return order ? order : ORDER(a->place, b->place);
}

place_rows context_flat(const struct context *context)
{
    place_rows rows = {};
    struct weight *weights = call_tree_flatten(&context->tree, context->places.count);
    for (size_t i = 0; i < context->places.count; i++)
        if (weights[i].self != 0 || weights[i].total != 0)
            *ARRAY_ADD(rows) = (struct place_row){&context->places.items[i], weights[i]};
    free(weights);
    ARRAY_SORT(rows, compare_places);
    return rows;
}

/* For each path, the nearest around it or itself whose label is new to it. Recursion thus counts once, and
 * costs nothing however deep it goes. The caller frees it. */
static uint32_t *find_first_uses(const struct recording *recording)
{
    const struct path *paths = recording->paths.items;
    size_t count = recording->paths.count;
    uint32_t *firsts = memory_get(count * sizeof *firsts),
             *open = memory_get(recording->labels.count * sizeof *open);
    struct trie tree; /* its nodes are numbered as the paths are */
    trie_start(&tree);
    for (uint32_t path = 1; path < count; path++)
        trie_child(&tree, paths[path].parent, path);
    for (uint32_t path, last = 0, depth = 0; (path = trie_next(&tree, last, &depth)); last = path) {
        for (; last != paths[path].parent; last = paths[last].parent)
            open[paths[last].label->index]--;
        firsts[path] = open[paths[path].label->index]++ ? firsts[paths[path].parent] : path;
    }
    trie_free(&tree);
    free(open);
    return firsts;
}

struct task_function {
    struct {
        const struct label *label;
        uint64_t place;
    } key;
    long double weight;
};

static int compare_tasks(const void *left, const void *right)
{
    const struct task_code *a = left, *b = right;
    int order = ORDER(b->weight.total, a->weight.total);
    return order ? order : compare_labels(a->label, b->label);
}

/* `places` has for each label its place among the tasks plus one, or 0. */
static struct task_code *task_of(task_codes *tasks, uint32_t *places, const struct label *label)
{
    if (!places[label->index]) {
        ARRAY_ADD(*tasks)->label = label;
        places[label->index] = (uint32_t)tasks->count;
    }
    return &tasks->items[places[label->index] - 1];
}

task_codes context_tasks(const struct context *context, const struct recording *recording)
{
    const struct path *paths = recording->paths.items;
    task_codes tasks = {};
    struct map functions = MAP_OF(struct task_function);
    uint32_t *firsts = find_first_uses(recording),
             *places = memory_get(recording->labels.count * sizeof *places);
    ARRAY_EACH (stack, context->stacks) {
        if (!stack->key.path)
            continue;
        for (uint32_t path = firsts[stack->key.path]; path; path = firsts[paths[path].parent]) {
            const struct label *label = paths[path].label;
            struct task_code *task = task_of(&tasks, places, label);
            task->weight.total += stack->weight;
            task->weight.self += label == paths[stack->key.path].label ? stack->weight : 0;
            struct task_function key = {{label, context->tree.paths.nodes.items[stack->key.node].item}};
            ((struct task_function *)map_get(&functions, &key))->weight += stack->weight;
        }
    }
    MAP_EACH (struct task_function, each, &functions) {
        struct task_code *task = task_of(&tasks, places, each->key.label);
        *ARRAY_ADD(task->functions) =
            (struct place_row){&context->places.items[each->key.place], {each->weight}};
    }
    ARRAY_EACH (task, tasks)
        ARRAY_SORT(task->functions, compare_places);
    ARRAY_SORT(tasks, compare_tasks);
    map_clear(&functions);
    free(places);
    free(firsts);
    return tasks;
}

void task_codes_free(task_codes *tasks)
{
    ARRAY_EACH (task, *tasks)
        free(task->functions.items);
    free(tasks->items);
}
