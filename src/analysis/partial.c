#include "analysis/partial.h"

#include "analysis/overview.h"
#include "reader/tasks.h"

static void put_problems(struct wire *wire, const struct problems *problems)
{
    WIRE_PUT(wire, *problems);
    ARRAY_EACH (message, problems->messages)
        wire_put_text(wire, *message);
}

static void merge_problems(struct wire *wire, struct recording *recording)
{
    struct problems sent = WIRE_GET(wire, struct problems), *problems = &recording->problems;
    problems->lost_events += sent.lost_events;
    problems->lost_samples += sent.lost_samples;
    problems->stray_ends += sent.stray_ends;
    problems->odd_calls += sent.odd_calls;
    problems->annotations += sent.annotations;
    problems->stop_cause = sent.stop_cause ? sent.stop_cause : problems->stop_cause;
    problems->damaged |= sent.damaged;
    for (size_t i = 0; i < sent.messages.count; i++)
        recording_problem(recording, "%s", wire_get_text(wire)->data);
}

void partial_put_label(struct wire *wire, const struct label *label)
{
    if (!wire_put_pointer(wire, label))
        return;
    WIRE_PUT(wire, *label);
    wire_put_text(wire, label->domain);
    wire_put_text(wire, label->name);
    wire_put_text(wire, label->detail);
    if (label->tracepoint) {
        WIRE_PUT(wire, *label->tracepoint);
        wire_put_text(wire, label->tracepoint->file);
    }
}

const struct label *merger_label(struct merger *merger)
{
    struct wire *wire = merger->wire;
    struct recording *recording = merger->summary->recording;
    uint32_t id;
    const struct label *known = wire_get_pointer(wire, &id);
    if (!id)
        return known;
    struct label model = WIRE_GET(wire, struct label);
    model.domain = wire_get_text(wire);
    model.name = wire_get_text(wire);
    model.detail = wire_get_text(wire);
    if (model.tracepoint) {
        struct tracepoint tracepoint = WIRE_GET(wire, struct tracepoint);
        tracepoint.file = wire_get_text(wire);
        model.tracepoint = tracepoint_like(recording, tracepoint);
    }
    return wire_define(wire, id, label_like(recording, merger->summary->filter, &model));
}

static void add_totals(struct totals *totals, struct totals more)
{
    totals->count += more.count;
    totals->unfinished += more.unfinished;
    totals->total += more.total;
    totals->self += more.self;
}

static void put_paths(struct wire *wire, const struct summary *summary)
{
    const struct recording *recording = summary->recording;
    size_t count = recording->paths.count ? recording->paths.count - 1 : 0;
    WIRE_PUT(wire, count);
    for (size_t i = 1; i <= count; i++) {
        WIRE_PUT(wire, recording->paths.items[i].parent);
        partial_put_label(wire, recording->paths.items[i].label);
    }
    WIRE_PUT(wire, summary->paths.count);
    ARRAY_EACH (totals, summary->paths)
        WIRE_PUT(wire, *totals);
}

static void merge_paths(struct merger *merger)
{
    struct summary *summary = merger->summary;
    ARRAY_REACH(merger->paths, 1);
    WIRE_EACH (merger->wire) {
        uint32_t parent = merger->paths.items[WIRE_GET(merger->wire, uint32_t)];
        *ARRAY_ADD(merger->paths) = path_for(summary->recording, parent, merger_label(merger));
    }
    const uint32_t *path = merger->paths.items;
    WIRE_EACH (merger->wire) {
        add_totals(&ARRAY_REACH(summary->paths, *path + 1)[*path], WIRE_GET(merger->wire, struct totals));
        path++;
    }
}

static void put_processes(struct wire *wire, const struct summary *summary)
{
    WIRE_PUT(wire, summary->processes.count);
    ARRAY_EACH (row, summary->processes) {
        WIRE_PUT(wire, row->process);
        wire_put_text(wire, row->process.host);
        wire_put_text(wire, row->process.command);
        wire_put_text(wire, row->process.arguments);
        WIRE_PUT(wire, row->threads.count);
        ARRAY_EACH (thread, row->threads) {
            WIRE_PUT(wire, *thread);
            wire_put_text(wire, thread->name);
        }
    }
}

static void merge_processes(struct wire *wire, struct summary *summary)
{
    WIRE_EACH (wire) {
        struct process_row *row = ARRAY_ADD(summary->processes);
        row->process = WIRE_GET(wire, struct process);
        row->process.host = wire_get_text(wire);
        row->process.command = wire_get_text(wire);
        row->process.arguments = wire_get_text(wire);
        for (size_t threads = WIRE_GET(wire, size_t); threads; threads--) {
            struct thread_row *thread = ARRAY_ADD(row->threads);
            *thread = WIRE_GET(wire, struct thread_row);
            thread->name = wire_get_text(wire);
        }
    }
}

static void put_durations(struct wire *wire, const struct durations *durations)
{
    WIRE_PUT(wire, *durations);
    if (durations->count <= EXACT_DURATIONS) {
        wire_put(wire, durations_values(durations), durations->count * sizeof *durations->values);
        return;
    }
    for (unsigned step, octave = octave_of(durations->min, &step); octave <= octave_of(durations->max, &step);
         octave++) {
        size_t steps = durations->octaves[octave] ? OCTAVE_STEPS : 0;
        WIRE_PUT(wire, steps);
        wire_put(wire, durations->octaves[octave], steps * sizeof **durations->octaves);
    }
}

/* Few are added one by one. Many are counts already, which take the place of ours if those are few. */
static void merge_durations(struct wire *wire, struct durations *durations)
{
    struct durations sent = WIRE_GET(wire, struct durations), few = {};
    if (sent.count <= EXACT_DURATIONS) {
        for (size_t i = 0; i < sent.count; i++)
            durations_add(durations, WIRE_GET(wire, uint64_t));
        return;
    }
    unsigned step;
    if (durations->count <= EXACT_DURATIONS) {
        few = *durations;
        *durations = (struct durations){.min = sent.min, .octaves = memory_get(OCTAVES * sizeof(uint64_t *))};
    }
    for (unsigned octave = octave_of(sent.min, &step); octave <= octave_of(sent.max, &step); octave++) {
        uint64_t **counts = &durations->octaves[octave];
        size_t steps = WIRE_GET(wire, size_t);
        if (steps && !*counts)
            *counts = memory_get(steps * sizeof **counts);
        for (size_t i = 0; i < steps; i++)
            (*counts)[i] += WIRE_GET(wire, uint64_t);
    }
    durations->count += sent.count;
    durations->min = MIN(durations->min, sent.min);
    durations->max = MAX(durations->max, sent.max);
    for (size_t i = 0; i < few.count; i++)
        durations_add(durations, durations_values(&few)[i]);
    durations_free(&few);
}

static void put_spans(struct wire *wire, const struct summary *summary)
{
    size_t count = 0;
    ARRAY_EACH (row, summary->spans)
        count += row->label != nullptr;
    WIRE_PUT(wire, count);
    ARRAY_EACH (row, summary->spans) {
        if (!row->label)
            continue;
        partial_put_label(wire, row->label);
        WIRE_PUT(wire, row->totals);
        put_durations(wire, &row->durations);
    }
    WIRE_PUT(wire, summary->regions.count);
    MAP_EACH (struct openmp_row, row, &summary->regions) {
        partial_put_label(wire, row->key);
        WIRE_PUT(wire, *row);
    }
}

static void merge_spans(struct merger *merger)
{
    struct summary *summary = merger->summary;
    WIRE_EACH (merger->wire) {
        const struct label *label = merger_label(merger);
        struct span_row *row = &ARRAY_REACH(summary->spans, label->index + 1)[label->index];
        row->label = label;
        add_totals(&row->totals, WIRE_GET(merger->wire, struct totals));
        merge_durations(merger->wire, &row->durations);
    }
    WIRE_EACH (merger->wire) {
        const struct label *label = merger_label(merger);
        struct openmp_row sent = WIRE_GET(merger->wire, struct openmp_row),
                          *row = map_get(&summary->regions, &label);
        row->threads = sent.threads;
        row->count += sent.count;
        row->total += sent.total;
        row->barrier_wait += sent.barrier_wait;
        row->iterations += sent.iterations;
        row->schedules |= sent.schedules;
    }
}

static void put_code(struct wire *wire, const struct summary *summary)
{
    WIRE_PUT(wire, summary->code.count);
    ARRAY_EACH (row, summary->code) {
        WIRE_PUT(wire, *row);
        wire_put_text(wire, row->host);
        WIRE_PUT(wire, *row->range);
        wire_put_text(wire, row->range->name);
        wire_put_text(wire, row->range->source);
        wire_put_text(wire, row->range->module);
        wire_put_text(wire, row->range->host ? row->range->host->name : nullptr);
    }
}

/* A summary has a range's lines only as a count, and the method around it only by name. */
static void merge_code(struct wire *wire, struct summary *summary)
{
    WIRE_EACH (wire) {
        struct code_row *row = ARRAY_ADD(summary->code);
        *row = WIRE_GET(wire, struct code_row);
        row->host = wire_get_text(wire);
        struct code_range sent = WIRE_GET(wire, struct code_range),
                          *range = pool_get(wire->pool, (sent.host ? 2 : 1) * sizeof *range);
        *range = (struct code_range){sent.start,
                                     sent.size,
                                     .loaded = sent.loaded,
                                     .unloaded = sent.unloaded,
                                     .line_count = sent.line_count,
                                     .host = sent.host ? range + 1 : nullptr,
                                     .is_module = sent.is_module};
        range->name = wire_get_text(wire);
        range->source = wire_get_text(wire);
        range->module = wire_get_text(wire);
        const struct text *host = wire_get_text(wire);
        if (range->host)
            range->host->name = host;
        row->range = range;
    }
}

void partial_put(struct wire *wire, const struct summary *summary)
{
    put_problems(wire, &summary->recording->problems);
    put_paths(wire, summary);
    put_processes(wire, summary);
    put_spans(wire, summary);
    put_code(wire, summary);
    values_put(wire, &summary->values);
    partial_put_samples(wire, summary);
    ranks_put(wire, &summary->ranks);
    if (summary->overview)
        overview_put(wire, summary->overview);
}

void partial_merge(struct wire *wire, struct summary *summary)
{
    struct merger merger = {wire, summary};
    wire->pool = &summary->recording->pool;
    merge_problems(wire, summary->recording);
    merge_paths(&merger);
    merge_processes(wire, summary);
    merge_spans(&merger);
    merge_code(wire, summary);
    values_merge(wire, &summary->values);
    partial_merge_samples(&merger);
    ranks_merge(&merger, &summary->ranks);
    if (summary->overview)
        overview_merge(&merger, summary->overview);
    free(merger.paths.items);
    free(merger.calls.items);
}
