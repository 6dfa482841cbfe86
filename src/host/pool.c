#include "host/pool.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/hash.h"
#include "pairing/entry.h"

void *pool_get(struct pool *pool, size_t size)
{
    size = round_up(size, sizeof(void *));
    if (size > pool->left) {
        enum { SMALL_BLOCKS = 128 }; /* a pool that has had more is large enough for huge pages */
        pool->left = MAX(size, pool->blocks.count < SMALL_BLOCKS ? 64 * KIB : 4 * HUGE_PAGE);
        *ARRAY_ADD(pool->blocks) = memory_get(pool->left);
    }
    pool->left -= size;
    return pool->blocks.items[pool->blocks.count - 1] + pool->left;
}

void *pool_get_huge(struct pool *pool, size_t size)
{
    if (size < HUGE_PAGE)
        return pool_get(pool, size);
    size = round_up(size, HUGE_PAGE);
    return (void *)round_up((uintptr_t)pool_get(pool, size + HUGE_PAGE), HUGE_PAGE);
}

struct interned {
    struct text text;
    void *note;
    char bytes[];
};

void **pool_note(const struct text *interned)
{
    return &CONTAINER_OF(interned, struct interned, text)->note;
}

static bool is_text(const void *item, const void *text)
{
    return text_equal(*(const struct text *)item, *(const struct text *)text);
}

const struct text *pool_intern(struct pool *pool, struct text text)
{
    if (!text.length)
        return &no_text;
    void **slot = set_slot(&pool->strings, hash_bytes(text.data, text.length, 0), &text, is_text);
    if (!*slot) {
        struct interned *copy = *slot = pool_get(pool, sizeof *copy + text.length + 1);
        copy->text = (struct text){memcpy(copy->bytes, text.data, text.length), text.length};
    }
    return *slot;
}

void pool_expect(const struct pool *pool, struct text text)
{
    if (text.length)
        set_prefetch(&pool->strings, hash_bytes(text.data, text.length, 0));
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
    set_clear(&pool->strings);
    *pool = (struct pool){};
}

int text_compare(const struct text *a, const struct text *b)
{
    int order = a == b ? 0 : memcmp(a->data, b->data, MIN(a->length, b->length));
    return order ? order : ORDER(a->length, b->length);
}
