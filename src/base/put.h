/* Writing text without stdio or a locale. A writer reserves room in a `struct out`, fills it with the put_
 * functions, each of which returns the new end, and stores that end in `at`. */
#pragma once

#include "base/base.h"

/* The text of a value that tends to repeat. Key 0 is never looked up. */
struct memo {
    uint64_t key;
    size_t length;
    char text[48];
};

struct out {
    char *at, *end;
    /* Makes room for `size` bytes at `at`, by flushing or by growing. */
    bool (*make_room)(struct out *out, size_t size);
    struct memo time, place;
};

enum {
    NUMBER_ROOM = 32, /* the most that any number takes */
    ESCAPE_ROOM = 6,  /* the most that one byte of text takes */
};

static inline char *out_reserve(struct out *out, size_t size)
{
    return likely(size <= (size_t)(out->end - out->at)) || out->make_room(out, size) ? out->at : nullptr;
}

static inline char *put_bytes(char *at, const void *data, size_t length)
{
    memcpy(at, data, length);
    return at + length;
}

#define PUT(at, literal) put_bytes(at, literal, sizeof(literal) - 1)

static inline char *put_string(char *at, const char *string)
{
    return put_bytes(at, string, strlen(string));
}

static inline void memo_set(struct memo *memo, uint64_t key, const char *end)
{
    memo->length = (size_t)(end - memo->text);
    SIGNAL_FENCE();
    memo->key = key;
}

/* Needs room for all of `text`. */
static inline char *put_memo(char *at, const struct memo *memo)
{
    memcpy(at, memo->text, sizeof memo->text);
    return at + memo->length;
}

char *put_long_unsigned(char *at, uint64_t value);

static inline char *put_unsigned(char *at, uint64_t value)
{
    if (value >= 10)
        return put_long_unsigned(at, value);
    *at = (char)('0' + value);
    return at + 1;
}

char *put_signed(char *at, int64_t value);
char *put_hex(char *at, uint64_t value);

static inline struct text hex_text(char buffer[NUMBER_ROOM], uint64_t value)
{
    return (struct text){buffer, (size_t)(put_hex(buffer, value) - buffer)};
}

/* Nanoseconds as microseconds with three decimals. */
char *put_microseconds(char *at, int64_t ns);
/* The same, faster for times that follow each other closely. */
char *put_timestamp(char *at, int64_t ns, struct memo *memo);
/* As printf's %f where that reads back as the same value, else with the digits that it takes. */
char *put_real(char *at, double value, bool single);
/* The inside of a JSON string. A byte that is not UTF-8 becomes U+FFFD. */
char *put_json(char *at, struct text text);
/* One line of valid UTF-8 that is safe on a terminal. Control characters and bytes that are not UTF-8 become
 * \xNN, as does a backslash that would read as the start of such an escape. */
char *put_printable(char *at, struct text text);
