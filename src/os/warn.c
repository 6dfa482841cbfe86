#include "os/warn.h"

#include <stdio.h>

struct text warning_line(const char *format, va_list arguments)
{
    static char message[WARNING_LENGTH], line[WARNING_ROOM];
    vsnprintf(message, sizeof message, format, arguments);
    char *end = PUT(put_printable(PUT(line, "ittprof: "), text_of(message)), "\n");
    return (struct text){line, (size_t)(end - line)};
}
