/* What the command may do that a guest may not: print errors, and give up when memory runs out.
 * A function that can fail returns false or NULL, having said why through fail(). */
#pragma once

#include <stdarg.h>
#include <stdlib.h>

#include "base/base.h"
#include "base/memory.h"

/* Prints one line on stderr, with control characters escaped. */
void say(const char *format, ...) PRINTF(1);
#define fail(...) (say(__VA_ARGS__), false)

void *memory_resize(void *memory, size_t count, size_t size);
void free_each(void *const *blocks, size_t count);
#define FREE_ALL(...) \
    free_each((void *const[]){__VA_ARGS__}, sizeof((void *[]){__VA_ARGS__}) / sizeof(void *))
constexpr size_t HUGE_PAGE = 2 * MIB;

/* The caller frees it. */
char *format_string(const char *format, ...) PRINTF(1);
char *format_arguments(const char *format, va_list arguments);

#define ARRAY(type)             \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

void *array_grow(void *items, size_t *count, size_t *capacity, size_t size, size_t wanted);

/* Lengthens the array to at least `wanted` items; the new ones are zeroed. */
#define ARRAY_REACH(array, wanted) \
    ((array).items =               \
         array_grow((array).items, &(array).count, &(array).capacity, sizeof *(array).items, wanted))
/* Returns a zeroed item at the end. */
#define ARRAY_ADD(array) (ARRAY_REACH(array, (array).count + 1), &(array).items[(array).count - 1])
#define ARRAY_EACH(item, array) \
    for (typeof(*(array).items) *item = (array).items; item && item < (array).items + (array).count; item++)
#define ARRAY_SORT(array, compare) \
    ((array).count ? qsort((array).items, (array).count, sizeof *(array).items, compare) : (void)0)

/* The first index `i` below `count` for which `is_before` is false, or `count`. It must stay false after. */
#define LOWER_BOUND(i, count, is_before)              \
    ({                                                \
        size_t low_ = 0;                              \
        for (size_t high_ = (count); low_ < high_;) { \
            size_t i = (low_ + high_) / 2;            \
            if (is_before)                            \
                low_ = (i) + 1;                       \
            else                                      \
                high_ = (i);                          \
        }                                             \
        low_;                                         \
    })
