/* printf into memory of any size, without malloc, in the C locale. Preserves errno. */
#pragma once

#include <stdarg.h>

#include "base/base.h"

struct printed {
    struct text text;
    void *pages;
    size_t size;
    char buffer[512];
};

/* Fails without memory, or if the format is wrong or has a %n. After success, call print_finish(). */
bool print_start(struct printed *printed, const char *format, va_list arguments);
bool print_text(struct printed *printed, const char *format, ...) PRINTF(2);
/* Just the memory, or NULL. */
char *print_scratch(struct printed *printed, size_t size);
void print_finish(struct printed *printed);
