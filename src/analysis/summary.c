#include "analysis/summary.h"

#include "analysis/overview.h"
#include "host/sort.h"
#include "reader/openmp.h"
#include "reader/visitor_pair.h"

/* Until now, the rank's tasks have held the totals that the process found. */
static void end_process(struct summary *summary)
{
    if (summary->ranks.current)
        ARRAY_EACH (task, summary->ranks.current->tasks) {
            const struct totals *totals = &summary->spans.items[task->label->index].totals;
            task->total = totals->total - task->total;
            task->self = totals->self - task->self;
        }
    ranks_end_process(&summary->ranks);
}

static void take_process(void *context, const struct process *process)
{
    struct summary *summary = context;
    end_process(summary);
    ARRAY_ADD(summary->processes)->process = *process;
    summary->threads.count = 0;
    values_next_process(&summary->values);
    ranks_begin_process(&summary->ranks, process);
}

/* For a label's first span in a process. */
static NOINLINE struct span_row *meet_label(struct summary *summary, const struct label *label)
{
    struct span_row *row = &ARRAY_REACH(summary->spans, label->index + 1)[label->index];
    row->label = label;
    ARRAY_REACH(summary->met_in, label->index + 1)[label->index] = (uint32_t)summary->processes.count;
    if (summary->ranks.current && label->kind != KIND_HOLD)
        *ARRAY_ADD(summary->ranks.current->tasks) =
            (struct task_time){label, row->totals.total, row->totals.self};
    return row;
}

static ALWAYS_INLINE struct thread_row *thread_of(struct summary *summary, const struct track *track)
{
    if (unlikely(track->index >= summary->threads.count))
        ARRAY_REACH(summary->threads, track->index + 1);
    return &summary->threads.items[track->index];
}

static ALWAYS_INLINE void add_span(struct totals *totals, const struct span *span, uint64_t total)
{
    totals->count++;
    totals->unfinished += span->unfinished;
    totals->total += total;
    totals->self += span_self(span);
}

/* A region that the window clips keeps its imbalance, since libomp does not say when the threads waited. */
static void take_frame(struct summary *summary, const struct span *span, const struct track *track)
{
    struct openmp_place place;
    if (!openmp_parse_frame(span->domain, &place) || !text_equal(place.construct, TEXT("parallel")))
        return;
    struct openmp_row *row = map_get(&summary->regions, &span->label);
    uint64_t duration = span_duration(span);
    row->threads = place.threads;
    row->count++;
    row->total += duration;
    if (!track || !track->openmp.complete)
        return;
    const struct openmp_region *region = &track->openmp;
    unsigned __int128 wait = (unsigned __int128)region->barrier_wait * duration / MAX(region->duration, 1);
    row->barrier_wait += (uint64_t)MIN(wait, duration * place.threads);
    row->iterations += region->iterations;
    row->schedules |= region->schedules;
}

static void add_task(struct summary *summary, const struct span *span, struct thread_row *thread)
{
    if (span->label->kind == KIND_TASK || !(span->in_wait || span->label->kind == KIND_WAIT)) {
        thread->tasks++;
        thread->busy += span_self(span);
    } else if (!span->in_wait) {
        thread->waiting += span_duration(span);
    }
    if (summary->nested)
        add_span(&ARRAY_REACH(summary->paths, span->path + 1)[span->path], span, span_duration(span));
}

static ALWAYS_INLINE bool has_met(const struct summary *summary, uint32_t label)
{
    return label < summary->met_in.count && summary->met_in.items[label] == summary->processes.count;
}

static NOINLINE void take_any_span(struct summary *summary, const struct span *span,
                                   const struct track *track)
{
    const struct label *label = span->label;
    struct span_row *row =
        has_met(summary, label->index) ? &summary->spans.items[label->index] : meet_label(summary, label);
    add_span(&row->totals, span, span->recursive ? 0 : span_duration(span));
    if (!span->unfinished)
        durations_add(&row->durations, span_duration(span));
    if (span->kind == KIND_TASK)
        add_task(summary, span, thread_of(summary, track));
    else if (span->kind == KIND_WAIT && track)
        thread_of(summary, track)->waiting += span_duration(span);
    else if (span->kind == KIND_FRAME)
        take_frame(summary, span, track);
}

/* The fast path, which calls nothing: a plain task of a label and a thread that have had many. */
static void take_span(void *context, const struct span *span, const struct track *track)
{
    struct summary *summary = context;
    uint32_t label = span->label->index;
    uint64_t duration = span_duration(span), self = span_self(span);
    if (unlikely(span->label->kind != KIND_TASK || span->unfinished || span->recursive || summary->nested ||
                 !has_met(summary, label) || track->index >= summary->threads.count ||
                 !durations_add_quickly(&summary->spans.items[label].durations, duration))) {
        take_any_span(summary, span, track);
        return;
    }
    struct totals *totals = &summary->spans.items[label].totals;
    struct thread_row *thread = &summary->threads.items[track->index];
    totals->count++;
    totals->total += duration;
    totals->self += self;
    thread->tasks++;
    thread->busy += self;
}

static void take_entry(void *context, const struct entry *entry, const struct track *)
{
    struct summary *summary = context;
    if (!openmp_is_metadata(entry))
        values_take(&summary->values, entry);
}

static void take_sample(void *context, const struct sample *sample, const struct track *track)
{
    struct summary *summary = context;
    profile_take(&summary->profile, sample);
    ranks_take_sample(&summary->ranks, sample);
    if (track && sample->metric == summary->recording->sampling->metrics.items[0] && sample->weight > 0)
        thread_of(summary, track)->cpu += (uint64_t)MIN(sample->weight, INT64_MAX);
}

static void take_track(void *context, const struct process *process, const struct track *track)
{
    struct summary *summary = context;
    struct thread_row *row = thread_of(summary, track);
    struct process_row *latest = &summary->processes.items[summary->processes.count - 1];
    latest->process.end = process->end;
    row->tid = track->tid;
    row->name = track->name;
    *ARRAY_ADD(latest->threads) = *row;
}

static void take_code(void *context, const struct process *process, const struct code_range *range)
{
    *ARRAY_ADD(((struct summary *)context)->code) =
        (struct code_row){process->pid, process->rank, process->host, range};
}

static int compare_spans(const void *left, const void *right)
{
    const struct span_row *a = left, *b = right;
    return a->totals.total != b->totals.total ? ORDER(b->totals.total, a->totals.total)
                                              : compare_labels(a->label, b->label);
}

static struct sort_key span_key(const void *item)
{
    const struct span_row *row = item;
    return (struct sort_key){~row->totals.total, {row->label->domain, row->label->name}};
}

/* Among equal waits, rows with a hold come first whatever their names. */
static struct sort_key sync_key(const void *item)
{
    const struct sync_row *row = item;
    return (struct sort_key){~row->wait, {row->hold ? &no_text : row->key.name, &no_text}};
}

static int compare_sync(const void *left, const void *right)
{
    const struct sync_row *a = left, *b = right;
    int order = a->wait != b->wait ? ORDER(b->wait, a->wait) : ORDER(b->hold, a->hold);
    order = order ? order : text_compare(a->key.name, b->key.name);
    return order ? order : text_compare(a->key.type, b->key.type);
}

static int compare_regions(const void *left, const void *right)
{
    const struct openmp_row *a = left, *b = right;
    return a->total != b->total ? ORDER(b->total, a->total) : compare_labels(a->key, b->key);
}

static void add_sync(struct map *objects, const struct span_row *spans)
{
    struct sync_row *row = map_get(objects, &(struct sync_row){{spans->label->domain, spans->label->name}});
    if (spans->label->kind == KIND_WAIT) {
        row->waits += spans->totals.count;
        row->wait += spans->totals.total;
        row->longest_wait = MAX(row->longest_wait, spans->durations.max);
    } else {
        row->holds += spans->totals.count;
        row->hold += spans->totals.total;
    }
}

/* Holds appear only beside the waits on the same object. */
static void finish_spans(struct summary *summary)
{
    struct map objects = MAP_OF(struct sync_row);
    size_t kept = 0;
    ARRAY_EACH (row, summary->spans) {
        if (row->label && row->label->kind >= KIND_WAIT)
            add_sync(&objects, row);
        if (row->label && row->label->kind != KIND_HOLD)
            summary->spans.items[kept++] = *row;
        else
            durations_free(&row->durations);
    }
    summary->spans.count = kept;
    MAP_EACH (struct sync_row, row, &objects)
        *ARRAY_ADD(summary->sync) = *row;
    map_clear(&objects);
    ARRAY_SORT_BY(summary->spans, span_key, compare_spans);
    ARRAY_SORT_BY(summary->sync, sync_key, compare_sync);
}

struct sibling {
    uint64_t total;
    const struct label *label;
    uint32_t path;
};

static struct sort_key sibling_key(const void *item)
{
    const struct sibling *row = item;
    return (struct sort_key){~row->total, {row->label->domain, row->label->name}};
}

static int compare_siblings(const void *left, const void *right)
{
    const struct sibling *a = left, *b = right;
    return a->total != b->total ? ORDER(b->total, a->total) : compare_labels(a->label, b->label);
}

/* Without recursion, since tasks may nest as deep as they like. */
static void finish_tree(struct summary *summary)
{
    const struct path *paths = summary->recording->paths.items;
    size_t count = summary->recording->paths.count;
    if (!count)
        return;
    ARRAY_REACH(summary->paths, count);
    struct sibling *order = memory_resize(nullptr, count, sizeof *order);
    for (uint32_t path = 1; path < count; path++)
        order[path] = (struct sibling){summary->paths.items[path].total, paths[path].label, path};
    sort_by_keys(order + 1, count - 1, sizeof *order, sibling_key, compare_siblings);
    uint32_t *first = memory_get(2 * count * sizeof *first), *next = first + count, depth = 0;
    for (size_t i = count - 1; i; i--) {
        uint32_t path = order[i].path;
        next[path] = first[paths[path].parent];
        first[paths[path].parent] = path;
    }
    free(order);
    for (uint32_t path = first[0]; path;) {
        *ARRAY_ADD(summary->tree) = (struct tree_row){paths[path].label, depth, summary->paths.items[path]};
        if (first[path]) {
            path = first[path];
            depth++;
            continue;
        }
        for (; path && !next[path]; depth--)
            path = paths[path].parent;
        path = next[path];
    }
    free(first);
}

void summary_start(struct summary *summary, struct recording *recording, const struct filter *filter,
                   bool tree)
{
    *summary = (struct summary){recording, filter, .nested = tree, .regions = MAP_OF(struct openmp_row)};
    sampling_of(recording);
    profile_start(&summary->profile, recording, filter);
    values_start(&summary->values, &recording->pool);
    ranks_start(&summary->ranks, recording, filter);
}

bool summary_read(struct summary *summary, size_t first, size_t end)
{
    struct visitor own = {summary,
                          .paths = summary->nested,
                          .process_begin = take_process,
                          .end = take_span,
                          .entry = take_entry,
                          .sample = take_sample,
                          .track = take_track,
                          .code = take_code};
    struct visitor also = overview_visitor(summary->overview);
    struct visitor_pair pair = {&own, &also};
    struct visitor visitor = summary->overview ? visitor_of_pair(&pair) : own;
    bool all = recording_read_files(summary->recording, summary->filter, &visitor, first, end);
    end_process(summary);
    values_next_process(&summary->values);
    return all;
}

void summary_finish(struct summary *summary)
{
    recording_conclude(summary->recording);
    ranks_finish(&summary->ranks);
    finish_spans(summary);
    if (summary->nested)
        finish_tree(summary);
    profile_finish(&summary->profile);
    values_finish(&summary->values);
    MAP_EACH (struct openmp_row, row, &summary->regions)
        *ARRAY_ADD(summary->openmp) = *row;
    ARRAY_SORT(summary->openmp, compare_regions);
}

void summary_free(struct summary *summary)
{
    ARRAY_EACH (row, summary->processes)
        free(row->threads.items);
    ARRAY_EACH (row, summary->spans)
        durations_free(&row->durations);
    FREE_ALL(summary->processes.items, summary->spans.items, summary->sync.items, summary->openmp.items,
             summary->code.items, summary->tree.items, summary->threads.items, summary->paths.items,
             summary->met_in.items);
    map_clear(&summary->regions);
    profile_free(&summary->profile);
    ranks_free(&summary->ranks);
    values_free(&summary->values);
}

double openmp_imbalance_percent(const struct openmp_row *row)
{
    return row->total && row->threads
               ? 100.0 * (double)row->barrier_wait / (double)row->total / (double)row->threads
               : 0;
}
