#include "host/pool.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/hash.h"
#include "pairing/entry.h"

struct interned {
    XXH128_hash_t key;
    struct text *text;
};

void *pool_get(struct pool *pool, size_t size)
{
    size = round_up(size, sizeof(void *));
    if (size > pool->left) {
        pool->left = MAX(size, 64 * KIB);
        *ARRAY_ADD(pool->blocks) = memory_get(pool->left);
    }
    pool->left -= size;
    return pool->blocks.items[pool->blocks.count - 1] + pool->left;
}

const struct text *pool_intern(struct pool *pool, struct text text)
{
    if (!text.length)
        return &no_text;
    if (!pool->strings.item_size)
        pool->strings = MAP_OF(struct interned);
    XXH128_hash_t key = XXH3_128bits(text.data, text.length);
    struct interned *interned = map_get(&pool->strings, &key);
    if (!interned->text) {
        interned->text = pool_get(pool, sizeof text + text.length + 1);
        *interned->text = (struct text){memcpy(interned->text + 1, text.data, text.length), text.length};
    }
    return interned->text;
}

const struct text *pool_format(struct pool *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *string = format_arguments(format, arguments);
    va_end(arguments);
    const struct text *text = pool_intern(pool, text_of(string));
    free(string);
    return text;
}

void pool_clear(struct pool *pool)
{
    ARRAY_EACH (block, pool->blocks)
        free(*block);
    free(pool->blocks.items);
    map_clear(&pool->strings);
    *pool = (struct pool){0};
}

int text_compare(const struct text *a, const struct text *b)
{
    int order = a == b ? 0 : memcmp(a->data, b->data, MIN(a->length, b->length));
    return order ? order : ORDER(a->length, b->length);
}
