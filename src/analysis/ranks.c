#include "analysis/ranks.h"

#include "analysis/partial.h"

/* Nearer to the mean than this, no rank is called slow. */
constexpr long double SLOW_SHARE = 0.05L;
/* A row that explains less of the difference than this is not named. */
constexpr long double CAUSE_SHARE = 0.2L;

void ranks_start(struct ranks *ranks, struct recording *recording, const struct filter *filter)
{
    *ranks =
        (struct ranks){recording, filter, .rows = MAP_OF(struct spread_row), .leaves = MAP_OF(struct leaf)};
}

bool ranks_is_wait(struct ranks *ranks, const struct label *label)
{
    static const char *const words[] = {"wait",     "barrier",   "mpi_",  "allreduce",
                                        "alltoall", "allgather", "bcast", "recv"};
    enum { NOT_ASKED, IS_WORK, IS_WAIT };
    uint8_t *known = &ARRAY_REACH(ranks->waits, (size_t)label->index + 1)[label->index];
    if (*known == NOT_ASKED) {
        *known = IS_WORK;
        for (size_t i = 0; i < COUNT_OF(words); i++)
            if (strcasestr(label->name->data, words[i]))
                *known = IS_WAIT;
    }
    return *known == IS_WAIT;
}

static void free_parts(struct ranks *ranks, size_t first)
{
    for (; ranks->parts.count > first; ranks->parts.count--) {
        free(ranks->parts.items[ranks->parts.count - 1].tasks.items);
        free(ranks->parts.items[ranks->parts.count - 1].leaves.items);
    }
}

/* Where the parts of the last rank start. */
static size_t last_rank(const struct ranks *ranks)
{
    const struct rank_part *parts = ranks->parts.items;
    size_t first = ranks->parts.count - 1;
    while (first && parts[first - 1].rank == parts[first].rank)
        first--;
    return first;
}

/* Files come by rank. The first rank stays, since it may have begun in another worker's files. */
void ranks_begin_process(struct ranks *ranks, const struct process *process)
{
    if (process->rank < 0)
        return;
    size_t count = ranks->parts.count,
           first = count && ranks->parts.items[count - 1].rank != process->rank ? last_rank(ranks) : 0;
    if (first && rank_has_names(ranks, &ranks->parts.items[first], count - first)) {
        rank_fold(ranks, &ranks->parts.items[first], count - first);
        free_parts(ranks, first);
    }
    ranks->current = ARRAY_ADD(ranks->parts);
    *ranks->current = (struct rank_part){process->rank, process->host};
}

void ranks_take_sample(struct ranks *ranks, const struct sample *sample)
{
    if (!ranks->current || !metric_is(sample->metric, ranks->filter->metric))
        return;
    struct leaf key = {{ranks->filter->creators ? sample->creator : 0, sample->call, sample->path}},
                *leaf = map_get(&ranks->leaves, &key);
    leaf->weight = (double)MAX(MIN(leaf->weight + sample->weight, __DBL_MAX__), -__DBL_MAX__);
}

void ranks_end_process(struct ranks *ranks)
{
    if (!ranks->current)
        return;
    struct leaf *to = ARRAY_REACH(ranks->current->leaves, ranks->leaves.count);
    MAP_EACH (struct leaf, leaf, &ranks->leaves)
        *to++ = *leaf;
    map_clear(&ranks->leaves);
    ranks->current = nullptr;
}

static void widen(struct spread *spread, const struct spread *more, bool is_new)
{
    if (is_new || more->min < spread->min)
        spread->min = more->min;
    if (is_new || more->max > spread->max ||
        (more->max == spread->max && more->max_rank < spread->max_rank)) {
        spread->max = more->max;
        spread->max_rank = more->max_rank;
    }
    sum_merge(&spread->sum, more->sum);
}

void ranks_add_row(struct ranks *ranks, const struct spread_row *more)
{
    struct spread_row *row = map_get(&ranks->rows, more);
    widen(&row->self, &more->self, !row->ranks);
    widen(&row->total, &more->total, !row->ranks);
    sum_merge(&row->working, more->working);
    row->ranks += more->ranks;
}

void ranks_put(struct wire *wire, const struct ranks *ranks)
{
    WIRE_PUT(wire, ranks->each.count);
    ARRAY_EACH (row, ranks->each) {
        WIRE_PUT(wire, *row);
        wire_put_text(wire, row->host);
    }
    WIRE_PUT(wire, ranks->rows.count);
    MAP_EACH (struct spread_row, row, &ranks->rows) {
        WIRE_PUT(wire, *row);
        partial_put_label(wire, row->key.label);
        wire_put_text(wire, row->key.function);
        wire_put_text(wire, row->key.module);
    }
    WIRE_PUT(wire, ranks->parts.count);
    ARRAY_EACH (part, ranks->parts) {
        WIRE_PUT(wire, *part);
        wire_put_text(wire, part->host);
        ARRAY_EACH (task, part->tasks) {
            WIRE_PUT(wire, *task);
            partial_put_label(wire, task->label);
        }
        wire_put(wire, part->leaves.items, part->leaves.count * sizeof *part->leaves.items);
    }
}

static void merge_part(struct merger *merger, struct rank_part *part)
{
    struct rank_part sent = WIRE_GET(merger->wire, struct rank_part);
    *part = (struct rank_part){sent.rank, wire_get_text(merger->wire)};
    ARRAY_REACH(part->tasks, sent.tasks.count);
    ARRAY_EACH (task, part->tasks) {
        *task = WIRE_GET(merger->wire, struct task_time);
        task->label = merger_label(merger);
    }
    ARRAY_REACH(part->leaves, sent.leaves.count);
    ARRAY_EACH (leaf, part->leaves) {
        *leaf = WIRE_GET(merger->wire, struct leaf);
        leaf->key.creator = merger->calls.items[leaf->key.creator];
        leaf->key.path = merger->paths.items[leaf->key.path];
        leaf->key.call = merger->calls.items[leaf->key.call];
    }
}

void ranks_merge(struct merger *merger, struct ranks *ranks)
{
    struct wire *wire = merger->wire;
    WIRE_EACH (wire) {
        struct rank_row *row = ARRAY_ADD(ranks->each);
        *row = WIRE_GET(wire, struct rank_row);
        row->host = wire_get_text(wire);
    }
    WIRE_EACH (wire) {
        struct spread_row row = WIRE_GET(wire, struct spread_row);
        row.key.label = merger_label(merger);
        row.key.function = wire_get_text(wire);
        row.key.module = wire_get_text(wire);
        ranks_add_row(ranks, &row);
    }
    WIRE_EACH (wire)
        merge_part(merger, ARRAY_ADD(ranks->parts));
}

static int compare_ranks(const void *left, const void *right)
{
    return ORDER(((const struct rank_row *)left)->rank, ((const struct rank_row *)right)->rank);
}

static int compare_tasks(const void *left, const void *right)
{
    const struct spread_row *a = left, *b = right;
    int order = ORDER(b->total.max, a->total.max);
    return order ? order : compare_labels(a->key.label, b->key.label);
}

static int compare_functions(const void *left, const void *right)
{
    const struct spread_row *a = left, *b = right;
    int order =
        a->self.max != b->self.max ? ORDER(b->self.max, a->self.max) : ORDER(b->total.max, a->total.max);
    order = order ? order : text_compare(a->key.function, b->key.function);
    return order ? order : text_compare(a->key.module, b->key.module);
}

static void settle(struct spread *spread, uint64_t having, size_t all)
{
    spread->mean = sum_value(&spread->sum) / (long double)all;
    spread->min = having < all ? MIN(spread->min, 0) : spread->min;
}

static long double excess(const struct spread_row *row)
{
    return row ? row->self.max - row->self.mean : 0;
}

static bool may_be_work(struct ranks *ranks, const struct spread_row *row)
{
    const struct label *label = row->key.label;
    return !label ||
           (label->kind == KIND_TASK && !ranks_is_wait(ranks, label) && sum_value(&row->working) >= 0);
}

/* Of the tasks that all ranks have, the one with the rank that is furthest above the mean. Without samples to
 * say that it is work, that rank must stand out more than the fastest does, as one does that the others wait
 * for. */
static const struct spread_row *most_uneven(struct ranks *ranks)
{
    const struct spread_row *found = nullptr;
    ARRAY_EACH (row, ranks->tasks)
        if (row->ranks == ranks->each.count && excess(row) > excess(found) && may_be_work(ranks, row) &&
            (sum_value(&row->working) > 0 || excess(row) > row->self.mean - row->self.min))
            found = row;
    return found;
}

/* The row in which the slow rank is furthest above the mean, if by more than `least`. */
static const struct spread_row *find_cause(struct ranks *ranks, const struct spread_row *rows, size_t count,
                                           long double least)
{
    const struct spread_row *found = nullptr;
    for (size_t i = 0; i < count; i++)
        if (rows[i].self.max_rank == ranks->slow->rank && excess(&rows[i]) > MAX(least, excess(found)) &&
            may_be_work(ranks, &rows[i]))
            found = &rows[i];
    return found;
}

/* Waiting that was not seen for what it is evens the work out, and then a single task tells more. */
static void find_slow(struct ranks *ranks)
{
    const struct rank_row *most = ranks->each.items;
    long double mean = 0;
    ARRAY_EACH (row, ranks->each) {
        most = row->work > most->work ? row : most;
        mean += row->work;
    }
    mean /= (long double)ranks->each.count;
    const struct spread_row *task = most_uneven(ranks);
    long double behind = MAX(most->work - mean, excess(task));
    if (behind <= SLOW_SHARE * mean)
        return;
    ranks->slow = most;
    if (task && excess(task) > most->work - mean)
        ranks->slow = ranks->each.items +
                      LOWER_BOUND(i, ranks->each.count, ranks->each.items[i].rank < task->self.max_rank);
    ranks->slow_task = find_cause(ranks, ranks->tasks.items, ranks->tasks.count, behind * CAUSE_SHARE);
    if (metric_is(ranks->recording->sampling->metrics.items[0], ranks->filter->metric))
        ranks->slow_function =
            find_cause(ranks, ranks->functions.items, ranks->functions.count, behind * CAUSE_SHARE);
}

void ranks_finish(struct ranks *ranks)
{
    while (ranks->parts.count) {
        size_t first = last_rank(ranks);
        rank_fold(ranks, &ranks->parts.items[first], ranks->parts.count - first);
        free_parts(ranks, first);
    }
    if (!ranks->each.count)
        return;
    MAP_EACH (struct spread_row, row, &ranks->rows) {
        settle(&row->self, row->ranks, ranks->each.count);
        settle(&row->total, row->ranks, ranks->each.count);
        *(row->key.label ? ARRAY_ADD(ranks->tasks) : ARRAY_ADD(ranks->functions)) = *row;
    }
    ARRAY_SORT(ranks->each, compare_ranks);
    ARRAY_SORT(ranks->tasks, compare_tasks);
    ARRAY_SORT(ranks->functions, compare_functions);
    find_slow(ranks);
}

void ranks_free(struct ranks *ranks)
{
    free_parts(ranks, 0);
    FREE_ALL(ranks->each.items, ranks->tasks.items, ranks->functions.items, ranks->parts.items,
             ranks->waits.items);
    map_clear(&ranks->rows);
    map_clear(&ranks->leaves);
    fold_free(ranks->fold);
}
