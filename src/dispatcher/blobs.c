#include "dispatcher/blobs.h"

#include "base/hash.h"
#include "dispatcher/exports.h"
#include "dispatcher/table.h"
#include "os/races.h"

enum kind { STRING, OBJECT };

struct blob_key {
    struct text text;
    uint8_t type;
};

static struct table tables[2];

static uint64_t seal_of(enum kind kind, uint32_t id)
{
    return ((uint64_t)(kind + 1) << 32 | id) * XXH_PRIME64_1;
}

static ALWAYS_INLINE bool blob_matches(const void *entry, const void *wanted)
{
    const struct blob *blob = entry;
    const struct blob_key *key = wanted;
    return blob->type == key->type && text_equal(key->text, (struct text){blob->data, blob->size});
}

static NOINLINE uint32_t blob_make(enum kind kind, const struct blob_key *key, uint64_t hash)
{
    uint32_t id = arena_get(ARENA_DATA, sizeof(struct blob) + key->text.length + 1);
    if (!id)
        return 0;
    struct blob *blob = blob_at(id);
    blob->seal = seal_of(kind, id);
    blob->size = (uint32_t)key->text.length;
    blob->type = key->type;
    race_checks_off();
    memcpy(blob->data, key->text.data, key->text.length);
    race_checks_on();
    return table_add(&tables[kind], hash, blob_matches, key, id);
}

static ALWAYS_INLINE uint32_t blob_add(enum kind kind, struct blob_key key)
{
    if (unlikely(key.text.length > UINT32_MAX))
        return 0;
    uint64_t hash = XXH3_64bits(key.text.data, key.text.length) + key.type;
    uint32_t id = table_find(&tables[kind], hash, blob_matches, &key);
    return id ? id : blob_make(kind, &key, hash);
}

static const struct blob *blob_lookup(enum kind kind, uint32_t id)
{
    return arena_has(ARENA_DATA, id) && blob_at(id)->seal == seal_of(kind, id) ? blob_at(id) : nullptr;
}

FLATTEN uint32_t string_add(struct text text)
{
    return text.length ? blob_add(STRING, (struct blob_key){text}) : 0;
}

static NOINLINE FLATTEN uint32_t add_unguessed(enum kind kind, struct blob_key key)
{
    return blob_add(kind, key);
}

static ALWAYS_INLINE uint32_t add_by_guess(enum kind kind, struct blob_key key)
{
    if (unlikely(share == &no_share))
        return add_unguessed(kind, key);
    uint32_t *guess = &share->guesses[kind][share->turn++ % GUESSES];
    if (unlikely(!*guess || !blob_matches(blob_at(*guess), &key)))
        *guess = add_unguessed(kind, key);
    return *guess;
}

uint32_t string_add_usual(struct text text)
{
    return text.length ? add_by_guess(STRING, (struct blob_key){text}) : 0;
}

FLATTEN uint32_t xptiRegisterString(const char *string, char **copy)
{
    if (!copy)
        return XPTI_INVALID_ID;
    uint32_t id = string_add(text_of(string));
    *copy = id ? blob_at(id)->data : nullptr;
    return id ? id : XPTI_INVALID_ID;
}

const char *xptiLookupString(uint32_t id)
{
    const struct blob *blob = blob_lookup(STRING, id);
    return blob ? blob->data : nullptr;
}

int32_t xptiRegisterObject(const char *data, size_t size, uint8_t type)
{
    uint32_t id = data ? add_by_guess(OBJECT, (struct blob_key){{data, size}, type}) : 0;
    return (int32_t)(id ? id : XPTI_INVALID_ID);
}

struct xpti_object xptiLookupObject(int32_t id)
{
    const struct blob *blob = blob_lookup(OBJECT, (uint32_t)id);
    return blob ? (struct xpti_object){blob->size, blob->data, blob->type} : (struct xpti_object){.data = ""};
}
