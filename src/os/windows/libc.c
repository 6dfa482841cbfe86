/* See prelude.h. MinGW's printf and strtod are linked in, and they call the last four of these. */
#include <locale.h>
#include <wchar.h>

#include "os/windows/win32.h"

#define KEPT __attribute__((used)) /* link-time optimization does not see their callers */

static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : (unsigned char)c;
}

int strncasecmp_l(const char *a, const char *b, size_t length, locale_t)
{
    for (; length && *a && lower(*a) == lower(*b); length--)
        a++, b++;
    return length ? lower(*a) - lower(*b) : 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name) */
KEPT int *_errno(void)
{
    return (int *)((char *)NtCurrentTeb() + TEB_LAST_ERROR);
}

KEPT struct lconv *localeconv(void)
{
    static struct lconv plain = {.decimal_point = ".", .thousands_sep = "", .grouping = ""};
    return &plain;
}

/* Only ever asked for the decimal point. */
KEPT size_t mbrtowc(wchar_t *wide, const char *text, size_t, mbstate_t *)
{
    *wide = (unsigned char)*text;
    return *text != 0;
}

/* UTF-8, for %ls and %lc. printf stops at a unit that gives no bytes, so each half of a surrogate pair gives
 * two, and the state keeps the two bits that belong to the second half. */
KEPT size_t wcrtomb(char *to, wchar_t unit, mbstate_t *state)
{
    if (!to) {
        *state = 0;
        return 1;
    }
    unsigned high = (unit & 0x3ffU) + 0x40;
    if (IS_HIGH_SURROGATE(unit)) {
        to[0] = (char)(0xf0 | high >> 8);
        to[1] = (char)(0x80 | (high >> 2 & 0x3f));
        *state = (mbstate_t)(high & 3);
    } else if (IS_LOW_SURROGATE(unit)) {
        to[0] = (char)(0x80 | *state << 4 | (unit >> 6 & 0xf));
        to[1] = (char)(0x80 | (unit & 0x3f));
    } else {
        return wide_to_utf8(to, &unit, 1);
    }
    return 2;
}
/* NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name) */
