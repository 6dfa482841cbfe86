#include "base/put.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char hex_digits[] = "0123456789abcdef";

/* The eight decimal digits of `value`, one to a byte, the first in the lowest. Each step splits every lane
 * in two by a multiplication that stands for a division. */
static uint64_t eight_digits(uint32_t value)
{
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007f;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000f;
    return tens | (twos - 10 * tens) << 8;
}

static char *put_digits(char *at, uint64_t digits, unsigned skip)
{
    digits = (digits | 0x3030303030303030) >> 8 * skip;
    memcpy(at, &digits, 8);
    return at + 8 - skip;
}

char *put_long_unsigned(char *at, uint64_t value)
{
    enum { EIGHT = 100000000 };
    uint64_t digits = eight_digits((uint32_t)(value % EIGHT));
    if (value < EIGHT)
        return put_digits(at, digits, (unsigned)__builtin_ctzll(digits) / 8);
    return put_digits(put_unsigned(at, value / EIGHT), digits, 0);
}

static uint64_t put_sign(char **at, int64_t value)
{
    if (value >= 0)
        return (uint64_t)value;
    *(*at)++ = '-';
    return -(uint64_t)value;
}

char *put_signed(char *at, int64_t value)
{
    uint64_t size = put_sign(&at, value);
    return put_unsigned(at, size);
}

char *put_hex(char *at, uint64_t value)
{
    at = PUT(at, "0x");
    for (int shift = (63 - __builtin_clzll(value | 1)) & ~3; shift >= 0; shift -= 4)
        *at++ = hex_digits[value >> shift & 15];
    return at;
}

char *put_microseconds(char *at, int64_t ns)
{
    uint64_t size = put_sign(&at, ns);
    unsigned fraction = (unsigned)(size % 1000);
    at = put_unsigned(at, size / 1000);
    *at++ = '.';
    *at++ = (char)('0' + fraction / 100);
    *at++ = (char)('0' + fraction / 10 % 10);
    *at++ = (char)('0' + fraction % 10);
    return at;
}

static bool reads_back(const char *digits, double value, bool single)
{
    return single ? strtof(digits, NULL) == (float)value : strtod(digits, NULL) == value;
}

char *put_real(char *at, double value, bool single)
{
    /* The C locale is a static object in libc, so this neither allocates nor fails. */
    locale_t theirs = uselocale(newlocale(LC_ALL_MASK, "C", NULL));
    int length = snprintf(at, NUMBER_ROOM, "%f", value);
    if (isfinite(value) && (length >= NUMBER_ROOM || !reads_back(at, value, single))) {
        int digits = single ? 6 : 15;
        do
            length = snprintf(at, NUMBER_ROOM, "%.*g", digits, value);
        while (++digits <= 17 && !reads_back(at, value, single));
    }
    uselocale(theirs);
    return at + length;
}

/* The length of the well-formed multi-byte sequence at `s` (Unicode, table 3-7), or 0. */
static size_t sequence_length(const unsigned char *s, size_t left)
{
    size_t length = s[0] < 0xc2 ? 0 : s[0] < 0xe0 ? 2 : s[0] < 0xf0 ? 3 : s[0] < 0xf5 ? 4 : 0;
    unsigned low = s[0] == 0xe0 ? 0xa0 : s[0] == 0xf0 ? 0x90 : 0x80;
    unsigned high = s[0] == 0xed ? 0x9f : s[0] == 0xf4 ? 0x8f : 0xbf;
    if (length == 0 || length > left || s[1] < low || s[1] > high)
        return 0;
    for (size_t i = 2; i < length; i++)
        if ((s[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

/* Printable ASCII that needs no escape in either syntax. */
static const bool plain[256] = {[' '] = 1, ['!'] = 1, ['#' ... '['] = 1, [']' ... '~'] = 1};

/* C0, DEL and C1, all of which terminals act on. */
static bool is_control(const unsigned char *s, size_t length)
{
    return length == 1 ? s[0] < ' ' || s[0] == 0x7f : s[0] == 0xc2 && s[1] < 0xa0;
}

static char *put_hex_byte(char *at, unsigned char byte)
{
    *at++ = hex_digits[byte >> 4];
    *at++ = hex_digits[byte & 15];
    return at;
}

char *put_json(char *at, struct text text)
{
    const unsigned char *s = (const unsigned char *)text.data;
    for (size_t left = text.length, step; left; s += step, left -= step) {
        step = 1;
        if (likely(plain[*s])) {
            *at++ = (char)*s;
            continue;
        }
        size_t length = *s < 0x80 ? 1 : sequence_length(s, left);
        step = MAX(length, 1);
        if (length == 0)
            at = PUT(at, "\\ufffd");
        else if (is_control(s, length))
            at = put_hex_byte(PUT(at, "\\u00"), s[length - 1]);
        else
            at = put_bytes(length == 1 ? PUT(at, "\\") : at, s, length);
    }
    return at;
}

static bool looks_escaped(const unsigned char *s, size_t left)
{
    return left >= 4 && s[0] == '\\' && s[1] == 'x' && memchr(hex_digits, s[2], 16) &&
           memchr(hex_digits, s[3], 16);
}

char *put_printable(char *at, struct text text)
{
    const unsigned char *s = (const unsigned char *)text.data;
    for (size_t left = text.length, step; left; s += step, left -= step) {
        step = 1;
        if (likely(plain[*s])) {
            *at++ = (char)*s;
            continue;
        }
        size_t length = *s < 0x80 ? 1 : sequence_length(s, left);
        if (length == 0 || is_control(s, length) || looks_escaped(s, left)) {
            at = put_hex_byte(PUT(at, "\\x"), *s);
        } else {
            at = put_bytes(at, s, length);
            step = length;
        }
    }
    return at;
}
