#include "host/host.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/put.h"
#include "host/progress.h"

static void *checked(void *memory)
{
    if (!memory) {
        fputs("ittprof: out of memory\n", stderr);
        exit(1);
    }
    return memory;
}

/* Asks for huge pages where whole ones fit, which saves faults, and misses of the TLB. It is not for memory
 * that grows: the advice splits the mapping, which then has to be copied. */
static void *prefer_huge(void *memory, size_t size)
{
    uintptr_t start = round_up((uintptr_t)memory, HUGE_PAGE), end = ((uintptr_t)memory + size) & -HUGE_PAGE;
    if (start < end)
        madvise((void *)start, end - start, MADV_HUGEPAGE);
    return memory;
}

void *memory_get(size_t size)
{
    if (size > KIB)
        return prefer_huge(checked(calloc(1, size)), size);
    /* glibc's calloc() passes by its cache of small blocks, and GCC would make that of a memset(). */
    void *memory = checked(malloc(MAX(size, 1)));
    explicit_bzero(memory, size);
    return memory;
}

void memory_put(void *memory, size_t)
{
    free(memory);
}

void *memory_resize(void *memory, size_t count, size_t size)
{
    return checked(reallocarray(memory, MAX(count, 1), size));
}

void free_each(void *const *blocks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(blocks[i]);
}

char *format_arguments(const char *format, va_list arguments)
{
    char *string;
    return checked(vasprintf(&string, format, arguments) < 0 ? nullptr : string);
}

char *format_string(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *string = format_arguments(format, arguments);
    va_end(arguments);
    return string;
}

void say(const char *format, ...)
{
    progress_stop();
    va_list arguments;
    va_start(arguments, format);
    char *message = format_arguments(format, arguments),
         *line = memory_get(ESCAPE_ROOM * strlen(message) + 1);
    va_end(arguments);
    put_printable(line, text_of(message));
    fprintf(stderr, "ittprof: %s\n", line);
    free(line);
    free(message);
}

void *array_grow(void *items, size_t *count, size_t *capacity, size_t size, size_t wanted)
{
    if (wanted <= *count)
        return items;
    if (wanted > *capacity) {
        *capacity = MAX(wanted, 2 * *capacity);
        items = memory_resize(items, *capacity, size);
    }
    memset((char *)items + *count * size, 0, (wanted - *count) * size);
    *count = wanted;
    return items;
}
