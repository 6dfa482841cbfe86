/* pprof's profile.proto, in gzip: the samples of one metric, with their tasks, thread and process as labels.
 * A location is one line of one function. Fields may come in any order, so each is written when needed. */
#include "export/export.h"
#include "export/proto.h"
#include "export/stacks.h"
#include "export/titles.h"

enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_TIME = 9,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
};

enum { ID = 1, TYPE_NAME = 1, TYPE_UNIT = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUE = 2, SAMPLE_LABEL = 3, LABEL_KEY = 1, LABEL_TEXT = 2 };
enum { MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_INLINE_FRAMES = 10 };
enum { LOCATION_MAPPING = 2, LOCATION_LINE = 4, LINE_FUNCTION = 1, LINE_NUMBER = 2 };
enum { FUNCTION_NAME = 2, FUNCTION_FILE = 4 };
enum { LABEL_LIMIT = 8, MESSAGE_ROOM = 8 * FIELD_ROOM };

/* A string, a mapping or a function. */
struct known {
    struct {
        const struct text *text, *file;
    } key;
    uint64_t id;
};

struct labels {
    size_t count;
    uint64_t keys[LABEL_LIMIT], texts[LABEL_LIMIT];
};

struct pprof {
    struct packer packer;
    struct recording *recording;
    struct lanes lanes;
    struct stacks stacks;
    struct map strings, mappings, functions;
    ARRAY(char) path;
    long double scale;
    bool counts; /* there are samples to count, and not only sums of weights */
};

/* Returns whether it is new. Ids count from 1. */
static bool number(struct map *map, const struct text *text, const struct text *file, uint64_t *id)
{
    struct known *known = map_get(map, &(struct known){{text, file}});
    bool fresh = !known->id;
    *id = known->id = fresh ? map->count : known->id;
    return fresh;
}

static uint64_t string_of(struct pprof *pprof, const struct text *text)
{
    uint64_t id;
    if (number(&pprof->strings, text, nullptr, &id))
        pprof->packer.out.at =
            proto_text(packer_reserve(&pprof->packer, proto_text_room(*text)), PROFILE_STRING, *text);
    return id - 1;
}

static uint64_t word(struct pprof *pprof, const char *string)
{
    return string_of(pprof, pool_intern(&pprof->recording->pool, text_of(string)));
}

static char *message_open(struct pprof *pprof, unsigned field, size_t room)
{
    return proto_open(packer_reserve(&pprof->packer, MESSAGE_ROOM + room), field);
}

static void message_close(struct pprof *pprof, char *message, char *at)
{
    pprof->packer.out.at = proto_close(message, at);
}

/* It says that it has all names, so that pprof does not look for the file. */
static uint64_t mapping_of(struct pprof *pprof, const struct text *module)
{
    uint64_t id, file = string_of(pprof, module);
    if (number(&pprof->mappings, module, nullptr, &id)) {
        char *message = message_open(pprof, PROFILE_MAPPING, 0);
        char *at = proto_number(proto_number(message, ID, id), MAPPING_FILE, file);
        for (unsigned has = MAPPING_HAS_FUNCTIONS; has <= MAPPING_HAS_INLINE_FRAMES; has++)
            at = proto_number(at, has, 1);
        message_close(pprof, message, at);
    }
    return id;
}

static uint64_t function_of(struct pprof *pprof, const struct place *place)
{
    uint64_t id, name = string_of(pprof, place->function), file = string_of(pprof, place->file);
    if (number(&pprof->functions, place->function, place->file, &id)) {
        char *message = message_open(pprof, PROFILE_FUNCTION, 0);
        char *at = proto_number(proto_number(message, ID, id), FUNCTION_NAME, name);
        message_close(pprof, message, proto_number(at, FUNCTION_FILE, file));
    }
    return id;
}

static void write_locations(struct pprof *pprof)
{
    for (size_t i = 0; i < pprof->stacks.context.places.count; i++) {
        const struct place *place = &pprof->stacks.context.places.items[i];
        uint64_t mapping = mapping_of(pprof, place->module), function = function_of(pprof, place);
        char *message = message_open(pprof, PROFILE_LOCATION, 0);
        char *line = proto_open(proto_number(proto_number(message, ID, i + 1), LOCATION_MAPPING, mapping),
                                LOCATION_LINE);
        message_close(pprof, message,
                      proto_close(line, proto_number(proto_number(line, LINE_FUNCTION, function), LINE_NUMBER,
                                                     place->line)));
    }
}

static void add_label(struct pprof *pprof, struct labels *labels, const char *key, const struct text *text)
{
    if (!text->length)
        return;
    labels->keys[labels->count] = word(pprof, key);
    labels->texts[labels->count++] = string_of(pprof, text);
}

/* The tasks as a folded stack begins. */
static const struct text *path_title(struct pprof *pprof, uint32_t path)
{
    const index_list *tasks = stacks_tasks(&pprof->stacks, path);
    size_t length = 0;
    for (size_t i = tasks->count; i--;) {
        const struct label *label = pprof->recording->paths.items[tasks->items[i]].label;
        const struct text *title = task_title(&pprof->recording->pool, label->domain, label->name);
        char *all = ARRAY_REACH(pprof->path, length + title->length + 1);
        length = (size_t)(PUT(put_bytes(all + length, title->data, title->length), ";") - all);
    }
    return pool_intern(&pprof->recording->pool, (struct text){pprof->path.items, length - 1});
}

static struct labels labels_of(struct pprof *pprof, const struct stack_key *key)
{
    struct pool *pool = &pprof->recording->pool;
    const struct lane *lane = pprof->lanes.all.items[key->owner], *thread = lane_thread(lane);
    const struct process *process = lane->process;
    struct labels labels = {};
    if (key->path) {
        add_label(pprof, &labels, "task", pprof->recording->paths.items[key->path].label->name);
        add_label(pprof, &labels, "domain", pprof->recording->paths.items[key->path].label->domain);
        add_label(pprof, &labels, "tasks", path_title(pprof, key->path));
    }
    add_label(pprof, &labels, "thread", thread ? lane_title(pool, thread) : &no_text);
    add_label(pprof, &labels, "process", lane_title(pool, lane_process(lane)));
    add_label(pprof, &labels, "host", process->host);
    add_label(pprof, &labels, "rank", process->rank >= 0 ? pool_format(pool, "%d", process->rank) : &no_text);
    return labels;
}

static void write_sample(struct pprof *pprof, const struct sampled_stack *stack, const struct labels *labels)
{
    const index_list *frames = stacks_frames(&pprof->stacks, stack->node);
    char *message = message_open(pprof, PROFILE_SAMPLE, (frames->count + 3 * LABEL_LIMIT) * FIELD_ROOM),
         *list = proto_open(message, SAMPLE_LOCATIONS), *at = list;
    ARRAY_EACH (place, *frames)
        at = proto_varint(at, *place + 1);
    at = proto_close(list, at);
    at = pprof->counts ? proto_number(at, SAMPLE_VALUE, stack->count) : at;
    at = proto_number(at, SAMPLE_VALUE, (uint64_t)weight_rounded(stack->weight * pprof->scale));
    for (size_t i = 0; i < labels->count; i++) {
        char *label = proto_open(at, SAMPLE_LABEL);
        at = proto_close(label, proto_number(proto_number(label, LABEL_KEY, labels->keys[i]), LABEL_TEXT,
                                             labels->texts[i]));
    }
    message_close(pprof, message, at);
}

static void write_type(struct pprof *pprof, unsigned field, const char *name, const char *unit)
{
    uint64_t name_id = word(pprof, name), unit_id = word(pprof, unit);
    char *message = message_open(pprof, field, 0);
    message_close(pprof, message,
                  proto_number(proto_number(message, TYPE_NAME, name_id), TYPE_UNIT, unit_id));
}

/* Values are integers, so a real metric gets a unit that is smaller or larger by some power of a thousand. */
static const char *choose_unit(struct pprof *pprof, const struct metric *metric)
{
    long double size = 0;
    int exponent = 0;
    ARRAY_EACH (stack, pprof->stacks.all)
        size += __builtin_fabsl(stack->weight);
    for (pprof->scale = 1; metric->real && size > 0 && size * pprof->scale < 1e9L; exponent -= 3)
        pprof->scale *= 1000;
    for (; size * pprof->scale > INT64_MAX; exponent += 3)
        pprof->scale /= 1000;
    const char *unit = text_equal(*metric->unit, TEXT("ns")) ? "nanoseconds"
                       : metric->unit->length                ? metric->unit->data
                                                             : "count";
    return exponent ? pool_format(&pprof->recording->pool, "x1e%d %s", exponent, unit)->data : unit;
}

static void write_profile(struct pprof *pprof, const struct metric *metric)
{
    const char *unit = choose_unit(pprof, metric);
    uint64_t rate = pprof->recording->sampling->rate;
    string_of(pprof, &no_text);
    ARRAY_EACH (stack, pprof->stacks.all)
        pprof->counts |= stack->count > 0;
    if (pprof->counts)
        write_type(pprof, PROFILE_SAMPLE_TYPE, "samples", "count");
    write_type(pprof, PROFILE_SAMPLE_TYPE, metric->name->data, unit);
    write_type(pprof, PROFILE_PERIOD_TYPE, metric->name->data, unit);
    char *at = proto_number(packer_reserve(&pprof->packer, MESSAGE_ROOM), PROFILE_TIME,
                            wall_time(pprof->recording, 0));
    pprof->packer.out.at = proto_number(at, PROFILE_PERIOD, !metric->index && rate ? SECOND / rate : 1);
    if (pprof->lanes.all.count > 1) /* the first mapping is taken for the program */
        mapping_of(pprof, pprof->lanes.all.items[1]->process->command);
    write_locations(pprof);
    struct labels labels;
    ARRAY_EACH (stack, pprof->stacks.all) {
        if (stack == pprof->stacks.all.items || stack->key.owner != stack[-1].key.owner ||
            stack->key.path != stack[-1].key.path)
            labels = labels_of(pprof, &stack->key);
        write_sample(pprof, stack, &labels);
    }
}

static void take_sample(void *context, const struct lane *lane, const struct sample *sample)
{
    stacks_add_chosen(context, lane->index, sample);
}

void export_pprof(struct recording *recording, const struct filter *filter, struct output *output)
{
    enum { BLOCK_SIZE = 32 * MIB }; /* large, since some readers stop after the first member of a gzip file */
    const struct map empty = MAP_OF(struct known);
    struct pprof pprof = {
        {.output = output}, recording, .strings = empty, .mappings = empty, .functions = empty};
    stacks_start(&pprof.stacks, recording, filter);
    lanes_read(&pprof.lanes, recording, filter, &(struct lane_writer){&pprof.stacks, .sample = take_sample});
    stacks_finish(&pprof.stacks, true);
    stacks_merge(&pprof.stacks);
    const struct metric *metric = sampling_metric(recording->sampling, filter->metric);
    if (metric) {
        packer_start(&pprof.packer, BLOCK_SIZE);
        write_profile(&pprof, metric);
        packer_finish(&pprof.packer);
    }
    if (!pprof.stacks.all.count)
        recording_problem(recording, "there are no samples to write");
    map_clear(&pprof.strings);
    map_clear(&pprof.mappings);
    map_clear(&pprof.functions);
    free(pprof.path.items);
    stacks_free(&pprof.stacks);
    lanes_free(&pprof.lanes);
}
