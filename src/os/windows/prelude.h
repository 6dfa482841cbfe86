/* The compiler reads this before every file. With libc.c it gives the shared code the C library that it
 * expects: one that is always in the C locale, and that leaves the program's own alone.
 *
 * `errno` is the thread's last error of Win32. So whatever preserves errno preserves GetLastError(), and the
 * program's errno, whichever C runtime has it, is never touched. */
#pragma once

/* NOLINTBEGIN(bugprone-reserved-identifier): MinGW's switches. */
#define _WIN32_WINNT 0x0601
#define _CRTIMP /* so that libc.c can define some of what the C runtime has */
#define __USE_MINGW_ANSI_STDIO 1
/* NOLINTEND(bugprone-reserved-identifier) */

#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>

/* Debian's MinGW-w64 has GCC 12, which knows only a draft of C23. The drop-in keeps to that and to these. */
#if __STDC_VERSION__ < 202311L
#include <assert.h>
#include <stdalign.h>
#include <stdbool.h>
#define nullptr NULL
#endif

/* Paths are UTF-8, and not bound by the old limit of 260 characters. */
#undef PATH_MAX
#define PATH_MAX 4096

#undef DOMAIN   /* an old name of an error */
#undef isfinite /* which narrows its argument */
#define isfinite __builtin_isfinite

typedef void *locale_t;

#define newlocale(mask, name, base) ((locale_t)1)

static inline locale_t uselocale(locale_t locale)
{
    return locale;
}

int strncasecmp_l(const char *a, const char *b, size_t length, locale_t locale);
