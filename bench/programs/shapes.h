/* What the programs that make recordings of awkward shapes share.
 * usage: PROGRAM SHAPE COUNT */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct shape {
    const char *name; /* NULL ends a list */
    void (*item)(long number);
};

static long count;

static inline const char *numbered(long number)
{
    static char text[32];
    snprintf(text, sizeof text, "request-%ld", number * 7919 % count);
    return text;
}

/* Returns the exit status. */
static inline int make_shape(const struct shape *shape, int given, char **arguments)
{
    while (given == 3 && shape->name && strcmp(shape->name, arguments[1]) != 0)
        shape++;
    if (given != 3 || !shape->name)
        return 2;
    count = atol(arguments[2]);
    for (long number = 0; number < count; number++)
        shape->item(number);
    return 0;
}
