/* A process's names, and the labels made of them. */
#include "base/hash.h"
#include "base/parse.h"
#include "format/record.h"
#include "reader/xpti.h"

static void take_command(struct replay *replay, struct text arguments)
{
    struct pool *pool = &replay->recording->pool;
    char *line = memcpy(memory_get(arguments.length + 1), arguments.data, arguments.length);
    replay->process.command = pool_intern(pool, text_of(basename(line)));
    for (size_t i = 0; i + 1 < arguments.length; i++)
        if (!line[i])
            line[i] = ' ';
    replay->process.arguments = pool_intern(pool, text_of(line));
    free(line);
}

/* A string that is the name of a function. All of a process's are looked up together. */
struct function_name {
    uint64_t id;
    const struct site *site;
};

typedef ARRAY(struct function_name) function_names;

const struct tracepoint *tracepoint_like(struct recording *recording, struct tracepoint model)
{
    static_assert(sizeof model == 24, "without padding, equal tracepoints are equal bytes");
    const struct text *bytes =
        pool_intern(&recording->pool, (struct text){(const char *)&model, sizeof model});
    return (const struct tracepoint *)bytes->data;
}

static struct string *string_at(struct replay *replay, uint64_t id)
{
    return &ARRAY_REACH(replay->strings, id + 1)[id];
}

static void define_tracepoint(struct replay *replay, const struct event *event)
{
    struct recording *recording = replay->recording;
    struct tracepoint model = {event->serial, pool_intern(&recording->pool, event->more),
                               (uint32_t)event->address, (uint32_t)event->size};
    string_at(replay, event->value)->text = xpti_short_name(&recording->pool, event->data);
    ARRAY_REACH(replay->tracepoints, event->value + 1)[event->value] = tracepoint_like(recording, model);
}

static void define(struct replay *replay, const struct event *event, function_names *functions)
{
    struct pool *pool = &replay->recording->pool;
    switch (event->type) {
    case REC_DOMAIN:
        ARRAY_REACH(replay->domains, event->value + 1)[event->value] = pool_intern(pool, event->data);
        break;
    case REC_STRING:
        string_at(replay, event->value)->text = pool_intern(pool, event->data);
        break;
    case REC_FUNCTION:
        *ARRAY_ADD(*functions) =
            (struct function_name){event->value, symbols_function(symbols_of(replay->recording), event)};
        break;
    case REC_COMMAND:
        take_command(replay, event->data);
        break;
    case REC_TRACEPOINT:
        define_tracepoint(replay, event);
        break;
    case REC_OVERLAPPING_DOMAIN:
        ARRAY_REACH(replay->overlapping, event->domain + 1)[event->domain] = true;
        break;
    case REC_XPTI_STOP:
        replay->xpti_stop = event->at;
        break;
    default:
        break;
    }
}

/* Ids count up from 1, so one that is far beyond the names so far, or the bytes of the file, is damage. */
static uint64_t id_limit(const struct replay *replay, size_t functions, size_t chunk_size)
{
    enum { SHORTEST_NAME = 4, MOST_LOST = 1 << 20 };
    uint64_t known = replay->strings.count + replay->domains.count + functions;
    return MIN(replay->index.data_end / SHORTEST_NAME, known + MOST_LOST) + chunk_size / SHORTEST_NAME;
}

/* Tells the pool of the names from `ahead` on that come soon after `at`. Returns how far it got. */
static const unsigned char *expect_names(const struct pool *pool, const unsigned char *at,
                                         const unsigned char *ahead, const unsigned char *end)
{
    enum { BYTES_AHEAD = 256 };
    for (struct event event; ahead < end && ahead - at < BYTES_AHEAD; pool_expect(pool, event.data))
        if (!(ahead = record_get(ahead, end, &event, &(uint64_t){0})))
            return end;
    return ahead;
}

void names_load(struct replay *replay)
{
    unsigned char *buffer = nullptr;
    function_names functions = {};
    ARRAY_EACH (located, replay->index.chunks) {
        if (header_of(located)->thread != NAMES_THREAD)
            break;
        size_t size = index_read(&replay->index, located, &buffer);
        uint64_t limit = id_limit(replay, functions.count, size), delta;
        struct event event;
        for (const unsigned char *at = buffer, *ahead = at, *next; at < buffer + size; at = next) {
            ahead = expect_names(&replay->recording->pool, at, ahead, buffer + size);
            next = record_get(at, buffer + size, &event, &delta);
            if (!next || event.value > limit || event.domain > limit) {
                index_damage(&replay->index, located->offset + sizeof(struct chunk) + (size_t)(at - buffer),
                             "a name is malformed");
                break;
            }
            define(replay, &event, &functions);
        }
    }
    free(buffer);
    if (functions.count)
        symbols_resolve(replay->recording->symbols, NAMING_ORIGINS, nullptr, nullptr);
    ARRAY_EACH (function, functions)
        string_at(replay, function->id)->text = function->site->frames->function;
    free(functions.items);
}

static const struct text *known_or_lost(const struct replay *replay, uint64_t id, const struct text *text)
{
    return text ? text : id ? pool_intern(&replay->recording->pool, TEXT("[name lost]")) : &no_text;
}

const struct text *string_text(const struct replay *replay, uint64_t id)
{
    return known_or_lost(replay, id, id < replay->strings.count ? replay->strings.items[id].text : nullptr);
}

const struct text *domain_text(const struct replay *replay, uint64_t id)
{
    return known_or_lost(replay, id, id < replay->domains.count ? replay->domains.items[id] : nullptr);
}

const struct tracepoint *string_tracepoint(const struct replay *replay, uint64_t id)
{
    return id < replay->tracepoints.count ? replay->tracepoints.items[id] : nullptr;
}

static bool is_label(const void *item, const void *model)
{
    const struct label *a = item, *b = model;
    return a->name == b->name && a->domain == b->domain && a->detail == b->detail && a->kind == b->kind &&
           a->tracepoint == b->tracepoint;
}

static void **label_slot(struct recording *recording, const struct label *model)
{
    void **first = model->name->length ? pool_note(model->name) : nullptr;
    if (first && (!*first || is_label(*first, model)))
        return first;
    uint64_t key[] = {(uintptr_t)model->domain + model->kind, (uintptr_t)model->name,
                      (uintptr_t)model->detail, (uintptr_t)model->tracepoint};
    return set_slot(&recording->labels.later, hash_words(key, COUNT_OF(key)), model, is_label);
}

const struct label *label_like(struct recording *recording, const struct filter *filter,
                               const struct label *model)
{
    void **slot = label_slot(recording, model);
    if (!*slot) {
        struct label *label = *slot = pool_get(&recording->pool, sizeof *label);
        *label = *model;
        label->index = (uint32_t)recording->labels.count++;
        label->shown = !filter->domains || globs_choose(filter->domains, *label->domain);
        label->chosen = !filter->task || glob_matches(text_of(filter->task), *label->name);
    }
    return *slot;
}

const struct label *label_at(struct replay *replay, enum kind kind, const struct text *domain,
                             const struct text *name, const struct text *detail,
                             const struct tracepoint *tracepoint)
{
    return label_like(replay->recording, replay->filter,
                      &(struct label){domain, name, detail, .kind = (uint8_t)kind, .tracepoint = tracepoint});
}

bool list_has(const char *list, int64_t number, const struct text *name)
{
    for (const char *at = list; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : nullptr) {
        at += strspn(at, " ");
        char *end;
        long long low = strtoll(at, &end, 10),
                  high = *end == '-' && end > at ? strtoll(end + 1, &end, 10) : low;
        bool numeric = end > at && (end += strspn(end, " "), !*end || *end == ',');
        if ((numeric && low <= number && number <= high) ||
            (name && glob_matches((struct text){at, strcspn(at, ",")}, *name)))
            return true;
    }
    return !list;
}
