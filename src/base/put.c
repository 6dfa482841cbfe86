#include "base/put.h"

#include "base/c_locale.h"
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

NOINLINE char *put_long_unsigned(char *at, uint64_t value)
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

/* Three digits and a point, which the next write may cover. */
static char *put_triple(char *at, uint32_t value)
{
    /* clang-format off */
#define TEN(s) s "0." s "1." s "2." s "3." s "4." s "5." s "6." s "7." s "8." s "9."
#define HUNDRED(s) TEN(s "0") TEN(s "1") TEN(s "2") TEN(s "3") TEN(s "4") \
                   TEN(s "5") TEN(s "6") TEN(s "7") TEN(s "8") TEN(s "9")
    static const char triples[] = HUNDRED("0") HUNDRED("1") HUNDRED("2") HUNDRED("3") HUNDRED("4")
                                  HUNDRED("5") HUNDRED("6") HUNDRED("7") HUNDRED("8") HUNDRED("9");
    /* clang-format on */
    return put_bytes(at, triples + 4 * value, 4);
}

char *put_microseconds(char *at, int64_t ns)
{
    uint64_t size = put_sign(&at, ns);
    return put_triple(PUT(put_unsigned(at, size / 1000), "."), (uint32_t)(size % 1000)) - 1;
}

char *put_timestamp(char *at, int64_t ns, struct memo *memo)
{
    if (unlikely(ns < MILLISECOND))
        return put_microseconds(at, ns);
    if (unlikely((uint64_t)ns - memo->key >= MILLISECOND))
        memo_set(memo, (uint64_t)(ns - ns % MILLISECOND),
                 put_unsigned(memo->text, (uint64_t)ns / MILLISECOND));
    uint32_t rest = (uint32_t)((uint64_t)ns - memo->key);
    return put_triple(put_triple(put_memo(at, memo), rest / 1000), rest % 1000) - 1;
}

static bool reads_back(const char *digits, double value, bool single)
{
    return single ? strtof(digits, nullptr) == (float)value : strtod(digits, nullptr) == value;
}

/* What "%f" gives, for a number that is a whole count of millionths, or else NULL. The division rounds as
 * reading those digits does. The range is tested so that a program which traps on a NaN or an underflow does
 * not. */
static char *put_millionths(char *at, double value)
{
    enum { MILLION = 1000000, DECIMALS = 6 };
    double size = fabs(value);
    if (!isless(size, 1e9) || (size != 0 && size < 1e-6))
        return nullptr;
    uint64_t count = (uint64_t)(int64_t)(size * 1e6 + 0.5);
    if ((double)(int64_t)count / 1e6 != size)
        return nullptr;
    if (__builtin_signbit(value))
        *at++ = '-';
    at = put_unsigned(at, count / MILLION);
    put_unsigned(at, count % MILLION + MILLION);
    *at = '.';
    return at + 1 + DECIMALS;
}

char *put_real(char *at, double value, bool single)
{
    char *end = put_millionths(at, value);
    if (end)
        return end;
    locale_t theirs = uselocale(c_locale());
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

static bool word_is_plain(uint64_t word)
{
    const uint64_t ones = 0x0101010101010101;
    /* A top bit shows a byte that is below a space, above a tilde, a quote or a backslash. */
    return !((word | (word - ones * ' ') | (word + ones) | ((word ^ ones * '"') - ones) |
              ((word ^ ones * '\\') - ones)) &
             ones * 0x80);
}

/* Copies text that needs no escape, a word at a time. Returns how far it got, which may be short of that. */
static ALWAYS_INLINE size_t copy_plain(char *at, struct text text)
{
    uint32_t halves[2];
    uint64_t word;
    size_t done = 0;
    if (text.length < 4)
        return 0;
    if (text.length < 8) {
        memcpy(&halves[0], text.data, 4);
        memcpy(&halves[1], text.data + text.length - 4, 4);
        memcpy(at, &halves[0], 4);
        memcpy(at + text.length - 4, &halves[1], 4);
        return word_is_plain(halves[0] | (uint64_t)halves[1] << 32) ? text.length : 0;
    }
    while (done < text.length) {
        size_t from = MIN(done, text.length - 8);
        memcpy(&word, text.data + from, 8);
        if (!word_is_plain(word))
            break;
        memcpy(at + from, &word, 8);
        done = from + 8;
    }
    return done;
}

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

/* Each of the two syntaxes writes one character that is not plain. Its `length` is 0 for a byte that is no
 * UTF-8. */
typedef char *escape_function(char *at, const unsigned char *s, size_t length, size_t left);

static char *escape_json(char *at, const unsigned char *s, size_t length, size_t)
{
    if (length == 0)
        return PUT(at, "\\ufffd");
    if (is_control(s, length))
        return put_hex_byte(PUT(at, "\\u00"), s[length - 1]);
    return put_bytes(length == 1 ? PUT(at, "\\") : at, s, length);
}

static char *escape_printable(char *at, const unsigned char *s, size_t length, size_t left)
{
    bool looks_escaped = left >= 4 && s[0] == '\\' && s[1] == 'x' && memchr(hex_digits, s[2], 16) &&
                         memchr(hex_digits, s[3], 16);
    if (length && !is_control(s, length) && !looks_escaped)
        return put_bytes(at, s, length);
    for (size_t i = 0; i < MAX(length, 1); i++)
        at = put_hex_byte(PUT(at, "\\x"), s[i]);
    return at;
}

static NOINLINE char *put_escaped(char *at, const unsigned char *s, size_t left, escape_function *escape)
{
    for (size_t length; left; s += MAX(length, 1), left -= MAX(length, 1)) {
        length = *s < 0x80 ? 1 : sequence_length(s, left);
        at = likely(plain[*s]) ? put_bytes(at, s, 1) : escape(at, s, length, left);
    }
    return at;
}

static ALWAYS_INLINE char *put_text(char *at, struct text text, escape_function *escape)
{
    size_t done = copy_plain(at, text);
    return done == text.length
               ? at + done
               : put_escaped(at + done, (const unsigned char *)text.data + done, text.length - done, escape);
}

char *put_json(char *at, struct text text)
{
    return put_text(at, text, escape_json);
}

char *put_printable(char *at, struct text text)
{
    return put_text(at, text, escape_printable);
}
