/* The string table and the object table. Each holds one lasting copy of equal bytes, whose place is its ID.
 */
#pragma once

#include "dispatcher/heap.h"

struct blob {
    uint64_t seal; /* tells the start of a string or an object from any other place */
    uint32_t size;
    uint8_t type;              /* of an object */
    uint8_t stream, tool;      /* the numbers that a string has as such a name, or 0 */
    alignas(UNIT) char data[]; /* also ends in a zero */
};

/* 0 for an empty text, and without memory. */
uint32_t string_add(struct text text);
/* The same for one that comes with each visit, as the keys of metadata do. */
uint32_t string_add_usual(struct text text);

/* A runtime gives each visit to a site much the same keys and objects, in the same order. So a thread first
 * tries the one that came at that turn before, which saves the table's cache misses. Needs a share. */
static ALWAYS_INLINE void blobs_begin_visit(uint64_t site_id)
{
    share->turn = (uint32_t)site_id;
}

static ALWAYS_INLINE struct blob *blob_at(uint32_t id)
{
    return arena_at(ARENA_DATA, id);
}

/* Empty for ID 0. */
static ALWAYS_INLINE struct text string_text(uint32_t id)
{
    return id ? (struct text){blob_at(id)->data, blob_at(id)->size} : TEXT("");
}
