/* The universal ID of a site, which is a place in a program that can be traced.
 *
 * A key says all that is known of the site. It boils down to a tuple of three parts, and that to the ID.
 * Nothing in them depends on addresses or on the order of events, so every run and process agrees.
 *
 * Equal IDs prove nothing: a table of sites compares keys. It tries site_id() with attempts 0, 1, 2 and so
 * on, until the ID is free or belongs to an equal key. So of two sites that collide, the later takes its next
 * ID. */
#pragma once

#include "base/hash.h"

/* What is absent is empty or zero. */
struct site_key {
    struct text file, name, back_trace;
    struct text module; /* its build ID, or else its file's name */
    uint64_t offset;
    uint32_t line, column;
};

/* A part is zero if it is absent. */
struct site_tuple {
    uint64_t location, name, code;
};

/* No site has an ID below this, which leaves room for the IDs of visits and for addresses. */
#define SITE_ID_LEAST ((uint64_t)1 << 56)

static ALWAYS_INLINE uint64_t site_text_hash(struct text text)
{
    return text.length ? XXH3_64bits(text.data, text.length) : 0;
}

/* The number is no seed, since a seed and a short text can cancel each other. */
static ALWAYS_INLINE uint64_t site_part(struct text text, uint64_t number)
{
    const uint64_t words[] = {site_text_hash(text), number};
    return text.length || number ? XXH3_64bits(words, sizeof words) : 0;
}

static ALWAYS_INLINE struct site_tuple site_tuple_of(const struct site_key *key)
{
    return (struct site_tuple){
        .location = site_part(key->file, (uint64_t)key->column << 32 | key->line),
        .name = site_part(key->name, site_text_hash(key->back_trace)),
        .code = site_part(key->module, key->offset),
    };
}

static ALWAYS_INLINE uint64_t site_id(struct site_tuple tuple, uint64_t attempt)
{
    const uint64_t words[] = {tuple.location, tuple.name, tuple.code, attempt};
    uint64_t hash = XXH3_64bits(words, sizeof words);
    return hash < SITE_ID_LEAST ? ~hash : hash;
}

static ALWAYS_INLINE bool site_keys_equal(const struct site_key *a, const struct site_key *b)
{
    return a->line == b->line && a->column == b->column && a->offset == b->offset &&
           text_equal(a->name, b->name) && text_equal(a->file, b->file) &&
           text_equal(a->back_trace, b->back_trace) && text_equal(a->module, b->module);
}

static inline bool site_key_is_empty(const struct site_key *key)
{
    return site_keys_equal(key, &(struct site_key){});
}
