#include "dispatcher/sites.h"

#include "dispatcher/blobs.h"
#include "site/key.h"

enum { SHORT_NAME_SIZE = sizeof(struct blob) + 2 * UNIT };

struct table sites;

static ALWAYS_INLINE struct site_key key_of(const struct site *site)
{
    const struct xpti_payload *payload = &site->payload;
    return (struct site_key){
        .file = string_text((uint32_t)(payload->uid.p1 >> 32)),
        .name = string_text((uint32_t)payload->uid.p2),
        .back_trace = string_text((uint32_t)(payload->uid.p2 >> 32)),
        .module = string_text(site->module),
        .offset = site->offset,
        .line = site_position(payload->line_no),
        .column = site_position(payload->column_no),
    };
}

/* Fails only without memory. */
static bool keep(struct text text, uint32_t *string)
{
    *string = string_add(text);
    return *string || !text.length;
}

static NOINLINE struct site *site_add(uint64_t id, const struct site_key *key,
                                      const struct xpti_payload *given)
{
    uint32_t file, name, back_trace, module, place;
    if (!keep(key->file, &file) || !keep(key->name, &name) || !keep(key->back_trace, &back_trace) ||
        !keep(key->module, &module) || !(place = arena_get(ARENA_DATA, sizeof(struct site))))
        return nullptr;
    const void *address = key->offset || module ? given->code_ptr_va : nullptr;
    struct site *site = arena_at(ARENA_DATA, place);
    site->id = id;
    site->module = module;
    site->offset = key->offset;
    /* As with Intel's, there is always a name and a file, and subscribers rely on it. */
    site->payload = (struct xpti_payload){
        .name = name ? blob_at(name)->data : XPTI_UNKNOWN_NAME,
        .stack_trace = back_trace ? blob_at(back_trace)->data : nullptr,
        .source_file = file ? blob_at(file)->data : XPTI_UNKNOWN_FILE,
        .line_no = given->line_no,
        .column_no = given->column_no,
        .code_ptr_va = address,
        .internal = id,
        .flags = (given->flags & (XPTI_HAS_LINE | XPTI_HAS_COLUMN)) | (address ? XPTI_HAS_ADDRESS : 0) |
                 (back_trace ? XPTI_HAS_STACK_TRACE : 0) | XPTI_HAS_NAME | XPTI_HAS_FILE |
                 XPTI_IS_REGISTERED | XPTI_HAS_HASH,
        .uid = {(uint64_t)file << 32 | given->line_no, (uint64_t)back_trace << 32 | name, (uintptr_t)address},
    };
    place = table_add(&sites, id, site_has_id, &id, place);
    return place ? arena_at(ARENA_DATA, place) : nullptr;
}

static ALWAYS_INLINE bool site_has_key(const struct site *site, const struct site_key *key)
{
    struct site_key known = key_of(site);
    return site_keys_equal(key, &known);
}

static NOINLINE struct site *find_or_add(const struct site_key *key, const struct xpti_payload *payload)
{
    struct site_tuple tuple = site_tuple_of(key);
    for (uint64_t attempt = 0;; attempt++) {
        uint64_t id = site_id(tuple, attempt);
        struct site *site = site_find(id);
        if (!site && !(site = site_add(id, key, payload)))
            return nullptr;
        /* Its name most often lies just before it. */
        __builtin_prefetch((const char *)site - SHORT_NAME_SIZE);
        if (likely(site_has_key(site, key)))
            return site;
    }
}

struct site *site_of(const struct xpti_payload *payload)
{
    if (!payload || !payload->flags)
        return nullptr;
    struct site *site = payload->flags & XPTI_HAS_HASH ? site_find(payload->internal) : nullptr;
    if (site && payload == &site->payload)
        return site;

    /* A site that the thread has just visited needs no hash. */
    struct site_key key = site_key_of_payload(payload);
    size_t hint = (key.line + (key.name.length << 16) + key.offset) * XXH_PRIME64_1 >> (64 - RECENT_BITS);
    site = share->recent_sites[hint];
    if (site && site_has_key(site, &key))
        return site;
    site = find_or_add(&key, payload);
    if (share != &no_share)
        share->recent_sites[hint] = site;
    return site;
}
