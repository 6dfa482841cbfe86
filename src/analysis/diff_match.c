/* Rows match in rounds, each with a looser key, among those that are left. The texts of both sides are made
 * one pointer in the old recording's pool, so a round is a pass through a hash table. */
#include "analysis/diff_match.h"

#include "base/hash.h"
#include "reader/openmp.h"

enum round { BY_ID, BY_FILE, BY_FILE_NAME, BY_FUNCTION, ROUNDS };

struct candidate {
    struct match_key {
        const struct text *group, *name;
        uint64_t place; /* an ID, or the address of a file's name */
        uint64_t kind;
    } key;
    uint32_t index, line;
};

typedef ARRAY(struct candidate) candidates;

static int compare_lines(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return a->line != b->line ? ORDER(a->line, b->line) : ORDER(a->index, b->index);
}

static bool has_key(const void *candidate, const void *key)
{
    return memcmp(&((const struct candidate *)candidate)->key, key, sizeof(struct match_key)) == 0;
}

static uint64_t hash_key(const struct match_key *key)
{
    return hash_words(key, sizeof *key / sizeof(uint64_t));
}

/* Candidates with the same key pair up in their order. Frees both lists. */
static void pair_up(candidates *old, candidates *new, uint32_t *matches, bool *taken)
{
    struct set keys = {}; /* of each key, the first new candidate that is left, or else the last */
    struct candidate **next = memory_get(new->count * sizeof(void *));
    for (size_t i = new->count; i--;) {
        void **slot = set_slot(&keys, hash_key(&new->items[i].key), &new->items[i].key, has_key);
        next[i] = *slot ? *slot : &new->items[i];
        *slot = &new->items[i];
    }
    ARRAY_EACH (candidate, *old) {
        void **slot = set_find(&keys, hash_key(&candidate->key), &candidate->key, has_key);
        const struct candidate *first = slot ? *slot : nullptr;
        if (!first || matches[first->index] != NO_MATCH)
            continue;
        matches[first->index] = candidate->index;
        taken[candidate->index] = true;
        *slot = next[first - new->items];
    }
    set_clear(&keys);
    free(next);
    free(old->items);
    free(new->items);
}

static uint32_t *no_matches(size_t count)
{
    return memset(memory_get(count * sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

static uint64_t file_key(struct pool *pool, struct text file, enum round round)
{
    if (round == BY_FUNCTION)
        return 0;
    const char *slash = round == BY_FILE_NAME ? memrchr(file.data, '/', file.length) : nullptr;
    if (slash)
        file = (struct text){slash + 1, (size_t)(file.data + file.length - slash - 1)};
    return (uintptr_t)pool_intern(pool, file);
}

/* A wait's type takes the place of a frame's construct. */
static bool find_openmp_place(const struct label *label, struct openmp_place *place)
{
    if (label->kind == KIND_FRAME)
        return openmp_parse_frame(label->domain, place);
    if (label->kind != KIND_WAIT || !openmp_parse_name(label->name, place))
        return false;
    place->construct = *label->domain;
    return true;
}

/* `shared` says that the label's texts are in `pool` already. After the first round only spans with a place
 * in the source take part: tracepoints, and OpenMP's regions and waits, whose names hold their lines. */
static void add_span(candidates *list, struct pool *pool, bool shared, const struct label *label,
                     size_t index, enum round round)
{
    const struct tracepoint *site = label->tracepoint;
    struct candidate candidate = {{label->domain, label->name, site ? site->id : 0, label->kind},
                                  (uint32_t)index};
    struct openmp_place place;
    if (round == BY_FUNCTION && site)
        return;
    if (round != BY_ID && !site) {
        if (!find_openmp_place(label, &place))
            return;
        candidate.key.group = pool_intern(pool, place.construct);
        candidate.key.name = pool_intern(pool, place.function);
        candidate.key.place = file_key(pool, place.file, round);
        candidate.line = (uint32_t)place.line;
    } else if (!shared) {
        candidate.key.group = pool_intern(pool, *label->domain);
        candidate.key.name = pool_intern(pool, *label->name);
    }
    if (round != BY_ID && site) {
        candidate.key.place = file_key(pool, *site->file, round);
        candidate.line = site->line;
    }
    *ARRAY_ADD(*list) = candidate;
}

static bool is_same_span(const struct label *a, const struct label *b)
{
    return a->kind == b->kind && !a->tracepoint && !b->tracepoint && text_equal(*a->name, *b->name) &&
           text_equal(*a->domain, *b->domain);
}

uint32_t *match_spans(struct diff_side *old, struct diff_side *new)
{
    struct pool *pool = &old->recording.pool;
    uint32_t *matches = no_matches(new->spans.count);
    bool *taken = memory_get(old->spans.count);
    /* Two runs mostly meet their names in one order, and as far as they do, no table is needed. */
    for (uint32_t i = 0; i < MIN(old->spans.count, new->spans.count) &&
                         is_same_span(old->spans.items[i].label, new->spans.items[i].label);
         i++) {
        matches[i] = i;
        taken[i] = true;
    }
    for (enum round round = BY_ID; round < ROUNDS; round++) {
        candidates before = {}, after = {};
        for (size_t i = 0; i < old->spans.count; i++)
            if (!taken[i])
                add_span(&before, pool, true, old->spans.items[i].label, i, round);
        for (size_t i = 0; before.count && i < new->spans.count; i++)
            if (matches[i] == NO_MATCH)
                add_span(&after, pool, false, new->spans.items[i].label, i, round);
        if (round != BY_ID) {
            ARRAY_SORT(before, compare_lines);
            ARRAY_SORT(after, compare_lines);
        }
        pair_up(&before, &after, matches, taken);
    }
    free(taken);
    return matches;
}

static void add_function(candidates *list, struct pool *pool, const struct place *place, size_t index,
                         bool by_module)
{
    struct candidate candidate = {
        {by_module ? pool_intern(pool, *place->module) : nullptr, pool_intern(pool, *place->function)},
        (uint32_t)index};
    struct openmp_place body; /* of an OpenMP construct, which is named by a line that may have moved */
    if (!by_module && openmp_parse_name(place->function, &body)) {
        candidate.key.name = pool_intern(pool, body.function);
        candidate.key.place = file_key(pool, body.file, BY_FILE);
        candidate.line = (uint32_t)body.line;
    }
    *ARRAY_ADD(*list) = candidate;
}

/* A program or a library may have another name in the new build, as with a version in it. */
uint32_t *match_functions(struct diff_side *old, struct diff_side *new)
{
    struct pool *pool = &old->recording.pool;
    uint32_t *matches = no_matches(new->functions.count);
    bool *taken = memory_get(old->functions.count);
    for (int by_module = 1; by_module >= 0; by_module--) {
        candidates before = {}, after = {};
        for (size_t i = 0; i < old->functions.count; i++)
            if (!taken[i])
                add_function(&before, pool, old->functions.items[i].place, i, by_module);
        for (size_t i = 0; i < new->functions.count; i++)
            if (matches[i] == NO_MATCH)
                add_function(&after, pool, new->functions.items[i].place, i, by_module);
        if (!by_module) {
            ARRAY_SORT(before, compare_lines);
            ARRAY_SORT(after, compare_lines);
        }
        pair_up(&before, &after, matches, taken);
    }
    free(taken);
    return matches;
}
