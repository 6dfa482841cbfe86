/* The functions of ittprof.h. */
#include <stdlib.h>

#include "sources/heap/heap.h"
#include "sources/itt/itt.h"
#include "sources/sampler/nodes.h"
#include "sources/sampler/sampler.h"

struct ittprof_metric {
    uint32_t name;
    uint32_t image; /* the last process image that recorded it */
    bool is_real;
    struct text unit;
};

static_assert(sizeof(struct ittprof_metric) <= NAME_HANDLE_SIZE, "a metric lives in a name's handle");

/* The first answer stands, whatever the program does to its environment later. */
int ittprof_active(void)
{
    static int answer = -1;
    if (LOAD(answer, RELAXED) < 0) {
        const char *output = secure_getenv("ITTPROF_OUTPUT");
        STORE(answer, output && *output, RELAXED);
    }
    return LOAD(answer, RELAXED);
}

__attribute__((constructor)) static void load(void)
{
    ittprof_active();
}

int ittprof_sampling_enabled(void)
{
    return ittprof_active() && samples_are_wanted();
}

void ittprof_disable_sampling(void)
{
    STORE(sampler.disabled, true, RELAXED);
}

void ittprof_enable_sampling(void)
{
    STORE(sampler.disabled, false, RELAXED);
}

static void record_metric(ittprof_metric *metric)
{
    uint32_t image = image_current();
    if (LOAD(metric->image, ACQUIRE) == image)
        return;
    EMIT(REC_METRIC, .name = metric->name, .data = metric->unit, .variant = metric->is_real);
    STORE(metric->image, image, RELEASE); /* puts the record before other threads' samples */
}

static void copy_metric(struct name *name, const void *metric)
{
    *(ittprof_metric *)name->handle = *(const ittprof_metric *)metric;
}

/* The names of memory's metrics are taken in all processes of a run with --memory, sampled or not. */
static uint32_t metric_name(const char *name)
{
    char own[32];
    if (!heap_has_metric(name) || memory_asked_for() == HEAP_OFF)
        return intern_string(name);
    stpcpy(stpcpy(own, "own:"), name);
    return intern_string(own);
}

ittprof_metric *ittprof_define_metric(const char *name, const char *unit, ittprof_kind kind)
{
    KEEP_ERRNO;
    if (!ittprof_active() || !name || !*name || strcmp(name, "cpu") == 0)
        return nullptr;
    const struct name *lasting_unit = names_add(NAME_TEXT, text_of(unit), nullptr, nullptr);
    ittprof_metric wish = {metric_name(name), .is_real = kind == ITTPROF_REAL};
    if (!wish.name || !lasting_unit)
        return nullptr;
    wish.unit = lasting_unit->text;
    ittprof_metric *metric =
        own_object((struct object_key){OBJECT_METRIC, wish.name}, copy_metric, &wish, nullptr);
    if (!metric || metric->is_real != wish.is_real)
        return nullptr;
    record_metric(metric);
    return metric;
}

/* `event` has the type, the node and the flags. */
static void record_value(struct event *event, ittprof_metric *metric, ittprof_value increment)
{
    record_metric(metric);
    node_define((uint32_t)event->value);
    event->name = metric->name;
    event->size = increment.integer;
    event->variant |= metric->is_real ? SAMPLE_REAL : 0;
    emit(event);
}

static ittprof_nodes take_sample(struct event *event, ittprof_metric *metric, ittprof_value increment,
                                 const ittprof_options *options, const void *caller)
{
    ittprof_options given = {};
    if (options)
        memcpy(&given, options, MIN(options->size, sizeof given));
    uint32_t node = path_take_for_call(&(struct path_request){given.context, caller, given.skip, given.editor,
                                                              given.argument, .recurs = !given.editor});
    bool is_traced = !(given.flags & ITTPROF_NO_TIMELINE);
    event->value = node;
    event->at_ns = given.time_ns;
    event->variant |=
        (is_traced ? 0 : SAMPLE_OFF_TIMELINE) | (given.flags & ITTPROF_SYNCHRONOUS ? SAMPLE_SYNCHRONOUS : 0);
    if (node && metric)
        record_value(event, metric, increment);
    return (ittprof_nodes){node, is_traced ? node_of_function(node) : 0};
}

NOINLINE ittprof_nodes ittprof_sample(ittprof_metric *metric, ittprof_value increment,
                                      const ittprof_options *options)
{
    KEEP_ERRNO;
    if (!ittprof_sampling_enabled())
        return (ittprof_nodes){0};
    return take_sample(&(struct event){REC_SAMPLE}, metric, increment, options, __builtin_return_address(0));
}

NOINLINE ittprof_nodes ittprof_sample_address(const void *address, ittprof_metric *metric,
                                              ittprof_value increment, const ittprof_options *options)
{
    KEEP_ERRNO;
    if (!ittprof_sampling_enabled())
        return (ittprof_nodes){0};
    struct event event = {REC_DATA_SAMPLE, .address = (uintptr_t)address,
                          .variant = data_flags(sampled_current(), (uintptr_t)address)};
    return take_sample(&event, metric, increment, options, __builtin_return_address(0));
}

void ittprof_drop_sample(void)
{
    if (sampled_self && sampled_self->editing)
        sampled_self->editing->dropped = true;
}

void ittprof_edit_cpu_samples(ittprof_editor *editor, void *argument)
{
    if (ittprof_active())
        cpu_set_editor(editor, argument);
}

static bool is_node(ittprof_node node)
{
    return ittprof_active() && !locals.guarded && node_exists(node);
}

ittprof_node ittprof_insert_path(ittprof_node parent, const uintptr_t *frames, size_t count)
{
    KEEP_ERRNO;
    return is_node(parent) && (frames || !count) ? node_insert((uint32_t)parent, frames, count) : 0;
}

ittprof_node ittprof_append_leaf(ittprof_node parent, uintptr_t address)
{
    return ittprof_insert_path(parent, &address, 1);
}

ittprof_node ittprof_append_name(ittprof_node parent, const char *name)
{
    KEEP_ERRNO;
    return is_node(parent) ? node_named((uint32_t)parent, intern_string(name)) : 0;
}

int ittprof_add(ittprof_node node, ittprof_metric *metric, ittprof_value increment)
{
    KEEP_ERRNO;
    if (!metric || !is_node(node) || !samples_are_wanted())
        return 0;
    record_value(&(struct event){REC_SAMPLE, .value = node, .variant = SAMPLE_ADDITION | SAMPLE_OFF_TIMELINE},
                 metric, increment);
    return 1;
}

NOINLINE ittprof_node ittprof_capture_creator(unsigned skip)
{
    KEEP_ERRNO;
    if (!is_node(NODE_ROOT))
        return 0;
    return path_take_for_call(&(struct path_request){.caller = __builtin_return_address(0), .skip = skip});
}

int ittprof_set_creator(ittprof_node creator)
{
    KEEP_ERRNO;
    if (!is_node(creator))
        return 0;
    if (sampled_self)
        sampled_self->creator_recorded = true;
    node_define((uint32_t)creator);
    EMIT(REC_CREATOR, .value = creator);
    return 1;
}
