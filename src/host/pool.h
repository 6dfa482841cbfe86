/* Memory that is freed all at once, and strings that are stored once, so that equal ones are one pointer. */
#pragma once

#include "base/map.h"
#include "host/set.h"

struct pool {
    ARRAY(char *) blocks;
    size_t left;
    struct set strings;
};

/* Zeroed, and aligned for pointers. */
void *pool_get(struct pool *pool, size_t size);
/* The same, for megabytes that are filled from their start. */
void *pool_get_huge(struct pool *pool, size_t size);
/* The copy also ends in a zero. Every empty text is &no_text. */
const struct text *pool_intern(struct pool *pool, struct text text);
/* Starts to fetch what interning the text will look at. */
void pool_expect(const struct pool *pool, struct text text);
/* A word beside each interned text but the empty one, which is NULL until the pool's owner sets it. */
void **pool_note(const struct text *interned);
const struct text *pool_format(struct pool *pool, const char *format, ...) PRINTF(2);
void pool_clear(struct pool *pool);

/* Byte order, for sorting. */
int text_compare(const struct text *a, const struct text *b);
