#include "recorder/print.h"

#include <errno.h>
#include <stdio.h>

#include "base/c_locale.h"
#include "base/put.h"
#include "os/pages.h"
#include "os/system.h"

char *print_scratch(struct printed *printed, size_t size)
{
    int error = errno;
    printed->size = size;
    printed->pages = size > sizeof printed->buffer ? pages_get(size) : nullptr;
    errno = error;
    return size > sizeof printed->buffer ? printed->pages : printed->buffer;
}

void print_finish(struct printed *printed)
{
    if (printed->pages)
        pages_put(printed->pages, printed->size);
}

/* Short results of bare %s, %d and %u, with any width of integer, which is several times faster than libc.
 * Returns the end, or NULL for anything else. */
static char *print_simple(char *at, const char *end, const char *format, va_list arguments)
{
    for (end -= NUMBER_ROOM; *format && at < end; format++) {
        if (*format != '%' || *++format == '%') {
            *at++ = *format;
            continue;
        }
        if (*format == 's') {
            const char *string = va_arg(arguments, const char *);
            size_t length = string ? strlen(string) : SIZE_MAX;
            if (length > (size_t)(end - at))
                return nullptr;
            at = put_bytes(at, string, length);
            continue;
        }
        size_t marks = *format == 'l' ? 1 + (format[1] == 'l') : *format == 'z';
        bool wide = marks && (sizeof(long) == sizeof(int64_t) || marks == 2 || *format == 'z');
        format += marks;
        if (*format == 'd')
            at = put_signed(at, wide ? va_arg(arguments, int64_t) : va_arg(arguments, int));
        else if (*format == 'u')
            at = put_unsigned(at, wide ? va_arg(arguments, uint64_t) : va_arg(arguments, unsigned));
        else
            return nullptr;
    }
    return *format ? nullptr : at;
}

/* %n, for one, would write through an argument. */
static bool is_refused(const char *format)
{
    while ((format = strchr(format, '%'))) {
        const char *start = format;
        format += 1 + strspn(format + 1, "0123456789$#-+ '.*IhlqLjzZt");
        for (; start <= format && *start; start++)
            if (strchr(PRINTF_REFUSED, *start))
                return true;
        format += *format != 0;
    }
    return false;
}

static NOINLINE bool print_in_full(struct printed *printed, const char *format, va_list arguments)
{
    if (is_refused(format))
        return false;
    int error = errno;
    locale_t theirs = uselocale(c_locale());
    va_list first;
    va_copy(first, arguments);
    int length = vsnprintf(printed->buffer, sizeof printed->buffer, format, first);
    va_end(first);
    char *memory = length < 0 ? nullptr : print_scratch(printed, (size_t)length + 1);
    if (memory && printed->pages) {
        int again = vsnprintf(memory, printed->size, format, arguments); /* a string may have changed */
        length = MIN(length, again);
    }
    printed->text = (struct text){memory, (size_t)MAX(length, 0)};
    uselocale(theirs);
    errno = error;
    return memory;
}

bool print_start(struct printed *printed, const char *format, va_list arguments)
{
    printed->pages = nullptr;
    if (format[0] == '%' && format[1] == 's' && !format[2]) { /* nothing to copy */
        const char *string = va_arg(arguments, const char *);
        printed->text = text_of(string ? string : "(null)");
        return true;
    }
    va_list first;
    va_copy(first, arguments);
    char *end = print_simple(printed->buffer, printed->buffer + sizeof printed->buffer, format, first);
    va_end(first);
    if (!end)
        return print_in_full(printed, format, arguments);
    printed->text = (struct text){printed->buffer, (size_t)(end - printed->buffer)};
    return true;
}

bool print_text(struct printed *printed, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bool done = print_start(printed, format, arguments);
    va_end(arguments);
    return done;
}
