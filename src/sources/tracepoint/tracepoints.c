#include "sources/tracepoint/tracepoints.h"

#include "base/put.h"
#include "format/record.h"
#include "os/pages.h"
#include "recorder/arena.h"
#include "recorder/guest.h"
#include "recorder/print.h"
#include "site/index.h"

static_assert(sizeof(struct ittprof_tracepoint) <= NAME_HANDLE_SIZE, "a tracepoint lives in a name's handle");

/* Added to under the guard. */
static struct site_index tracepoints = {.get_pages = pages_get, .drop_pages = pages_drop};

const struct ittprof_tracepoint *tracepoint_find(uint64_t id)
{
    return index_find(&tracepoints, id);
}

/* Sets `id` to the site's, or to the one that it is to get. */
static const struct ittprof_tracepoint *search(const struct site_key *key, uint64_t *id)
{
    struct site_tuple tuple = site_tuple_of(key);
    for (uint64_t attempt = 0;; attempt++) {
        const struct ittprof_tracepoint *known = tracepoint_find(*id = site_id(tuple, attempt));
        if (!known || site_keys_equal(known->key, key))
            return known;
    }
}

struct name *define_by_record(const struct event *definition)
{
    struct printed scratch;
    char *record = print_scratch(&scratch, RECORD_ROOM + definition->data.length + definition->more.length);
    struct name *name = nullptr;
    if (record) {
        size_t size = record_put_general((unsigned char *)record, definition, 0, false);
        memset(record + size, 0, RECORD_SLACK);
        name = names_add_guarded(NAME_RECORD, (struct text){record, size + RECORD_SLACK}, nullptr, nullptr);
    }
    print_finish(&scratch);
    return name;
}

static const struct site_key *lasting_key(const struct site_key *key)
{
    enum { TEXTS = 4 }; /* each ends in a zero */
    size_t size = key->file.length + key->name.length + key->back_trace.length + key->module.length + TEXTS;
    struct site_key *copy = memory_forever(sizeof *copy + size);
    if (!copy)
        return nullptr;
    *copy = *key;
    struct text *texts[TEXTS] = {&copy->file, &copy->name, &copy->back_trace, &copy->module};
    char *at = (char *)(copy + 1);
    for (size_t i = 0; i < TEXTS; i++) {
        texts[i]->data = texts[i]->length ? memcpy(at, texts[i]->data, texts[i]->length) : at;
        at += texts[i]->length + 1;
    }
    return copy;
}

static const struct ittprof_tracepoint *add(const struct site_key *key, uint64_t id)
{
    char offset[NUMBER_ROOM];
    struct text shown = key->name.length || !key->offset ? key->name : hex_text(offset, key->offset);
    shown.length = MIN(shown.length, EVENT_DATA_LIMIT / 2);
    struct text file = {key->file.data, MIN(key->file.length, EVENT_DATA_LIMIT / 2)};
    const struct site_key *kept = lasting_key(key);
    struct name *name =
        kept ? define_by_record(&(struct event){REC_TRACEPOINT, .data = shown, .more = file, .serial = id,
                                                .address = key->line, .size = key->column})
             : nullptr;
    if (!name)
        return nullptr;
    struct ittprof_tracepoint *tracepoint = (struct ittprof_tracepoint *)name->handle;
    *tracepoint = (struct ittprof_tracepoint){name->id, id, kept};
    return index_add(&tracepoints, id, tracepoint) ? tracepoint : nullptr;
}

const struct ittprof_tracepoint *tracepoint_of(const struct site_key *key)
{
    struct guard guard;
    uint64_t id;
    const struct ittprof_tracepoint *known = search(key, &id);
    if (likely(known) || !guard_enter(&guard))
        return known;
    known = search(key, &id);
    known = known ? known : add(key, id);
    guard_leave(&guard);
    return known;
}
