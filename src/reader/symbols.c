#include "reader/symbols.h"

#include "reader/binary.h"
#include "reader/names_file.h"
#include "reader/perf_map.h"

struct known_site {
    uint64_t key;
    struct site *site;
};

struct symbols *symbols_of(struct recording *recording)
{
    if (!recording->symbols) {
        recording->symbols = memory_get(sizeof *recording->symbols);
        *recording->symbols = (struct symbols){recording, MAP_OF(struct known_origin)};
        names_files_load(recording->symbols);
    }
    return recording->symbols;
}

void symbols_free(struct symbols *symbols)
{
    if (!symbols)
        return;
    MAP_EACH (struct known_origin, known, &symbols->origins) {
        map_clear(&known->origin->sites);
        free(known->origin->wanted.items);
    }
    map_clear(&symbols->origins);
    free(symbols);
}

struct origin *symbols_origin(struct symbols *symbols, struct origin_key key)
{
    struct pool *pool = &symbols->recording->pool;
    struct known_origin *known = map_get(&symbols->origins, &key);
    if (!known->origin) {
        const char *module = key.kind == ORIGIN_PERF_MAP ? "[jit]" : basename(key.path->data);
        known->origin = pool_get(pool, sizeof *known->origin);
        *known->origin =
            (struct origin){key, pool_intern(pool, text_of(module)), .sites = MAP_OF(struct known_site)};
    }
    return known->origin;
}

struct site *symbols_new_site(struct symbols *symbols, const struct text *module, const struct frame *frames,
                              uint32_t frame_count)
{
    struct site *site = pool_get(&symbols->recording->pool, sizeof *site);
    *site = (struct site){module, frames, frame_count, symbols->site_count++};
    return site;
}

static bool is_ours(const struct origin *origin)
{
    struct text name = *origin->module;
    return origin->key.kind == ORIGIN_CODE &&
           (text_starts_with(name, TEXT("libittprof.so")) || text_starts_with(name, TEXT("libittprof-")));
}

struct site *symbols_site(struct symbols *symbols, struct origin *origin, uint64_t address,
                          const struct frame *frames, uint32_t frame_count)
{
    struct known_site *known = map_get(&origin->sites, &address);
    if (!known->site) {
        known->site = symbols_new_site(symbols, origin->module, frames, frame_count);
        known->site->origin = origin;
        known->site->address = address;
        known->site->ours = !frames && is_ours(origin);
        if (!frames && !known->site->ours)
            *ARRAY_ADD(origin->wanted) = (struct wanted){address, known->site};
    }
    return known->site;
}

const struct site *symbols_function(struct symbols *symbols, const struct event *event)
{
    struct origin_key key = {pool_intern(&symbols->recording->pool, event->data), event->serial,
                             event->variant ? ORIGIN_MEMBERS : ORIGIN_ENTRIES};
    return symbols_site(symbols, symbols_origin(symbols, key), event->address, nullptr, 0);
}

struct wanted *wanted_from(const struct origin *origin, uint64_t address)
{
    struct wanted *all = origin->wanted.items;
    return all + LOWER_BOUND(i, origin->wanted.count, all[i].address < address);
}

static int compare_wanted(const void *left, const void *right)
{
    return ORDER(((const struct wanted *)left)->address, ((const struct wanted *)right)->address);
}

static const struct text *function_of(struct pool *pool, const struct origin *origin,
                                      const struct wanted *wanted)
{
    if (wanted->function)
        return wanted->function;
    if (origin->key.kind == ORIGIN_DATA)
        return pool_format(pool, "[static] %s", origin->module->data);
    return origin->key.kind == ORIGIN_PERF_MAP
               ? pool_intern(pool, TEXT("[unknown]"))
               : pool_format(pool, "%s+0x%lx", origin->module->data, wanted->address);
}

/* A frame's line is where it calls the next one. */
static void set_frames(struct pool *pool, const struct origin *origin, const struct wanted *wanted)
{
    uint32_t count = 1;
    for (const struct inlined *each = wanted->innermost; each; each = each->outer)
        count++;
    struct frame *frames = pool_get(pool, count * sizeof *frames), *frame = frames + count - 1;
    *frame = (struct frame){nullptr, wanted->file ? wanted->file : &no_text, wanted->line};
    for (const struct inlined *each = wanted->innermost; each; each = each->outer) {
        frame->function = each->function;
        *--frame = (struct frame){nullptr, each->call_file, each->call_line};
    }
    frame->function = function_of(pool, origin, wanted);
    wanted->site->frames = frames;
    wanted->site->frame_count = count;
}

static void resolve(struct recording *recording, struct origin *origin)
{
    struct pool scratch = {};
    ARRAY_SORT(origin->wanted, compare_wanted);
    if (origin->key.kind == ORIGIN_PERF_MAP)
        perf_map_read(origin, &recording->pool);
    else if (origin->missing || (origin->missing = !binary_read(origin, &recording->pool, &scratch)))
        recording_problem(recording, "%s is gone or has been rebuilt, so its functions have no names",
                          origin->key.path->data);
    ARRAY_EACH (wanted, origin->wanted)
        set_frames(&recording->pool, origin, wanted);
    pool_clear(&scratch);
}

static int compare_origins(const void *left, const void *right)
{
    const struct origin_key *a = left, *b = right;
    int order = text_compare(a->path, b->path);
    order = order ? order : ORDER(a->build, b->build);
    return order ? order : ORDER(a->kind, b->kind);
}

/* In the order of their paths, so that messages come alike in every run. */
void symbols_resolve(struct symbols *symbols, unsigned kinds,
                     void (*resolved)(void *context, const struct origin *origin), void *context)
{
    ARRAY(struct known_origin) chosen = {};
    MAP_EACH (struct known_origin, known, &symbols->origins)
        if (known->origin->wanted.count && kinds >> known->key.kind & 1)
            *ARRAY_ADD(chosen) = *known;
    ARRAY_SORT(chosen, compare_origins);
    ARRAY_EACH (known, chosen) {
        struct origin *origin = known->origin;
        resolve(symbols->recording, origin);
        if (resolved && !origin->missing)
            resolved(context, origin);
        origin->wanted.count = 0;
    }
    free(chosen.items);
}
