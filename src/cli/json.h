/* Writes nested JSON, with the commas and line breaks seen to. A `key` is NULL inside an array. */
#pragma once

#include "host/output.h"

/* For JSON inside a web page: it is bounded, and has no `<`. An array that is cut ends in {"omitted": N}. */
struct json_limits {
    size_t text; /* a longer string loses its middle */
    /* The bytes after which a member of the top object gets no more rows. If that is an object, each of its
     * members has as many. Arrays further in may take `slack` more. */
    size_t (*room)(const char *key);
    size_t slack;
};

struct json {
    struct output *output;
    unsigned depth;
    bool has_items;

    const struct json_limits *limits; /* or NULL */
    size_t used, room;                /* of the top object's current member */
    size_t omitted;                   /* items of the innermost array that is written */
    unsigned muted;                   /* the depth within an omitted item */
};

/* Whether a member of the top object may have any rows, so that it is worth making. */
static inline bool json_has_room(const struct json *json, const char *key)
{
    return !json->limits || json->limits->room(key);
}

/* `bracket` is { or [, and then } or ]. */
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);
void json_text(struct json *json, const char *key, struct text text);
void json_unsigned(struct json *json, const char *key, uint64_t number);
void json_signed(struct json *json, const char *key, int64_t number);
/* A number of an enum value_type; NaN and the infinities are null. */
void json_value(struct json *json, const char *key, uint64_t bits, uint64_t type);
void json_real(struct json *json, const char *key, double number);
void json_switch(struct json *json, const char *key, bool on);
void json_null(struct json *json, const char *key);
/* Text that is JSON already. */
void json_raw(struct json *json, const char *key, struct text raw);

/* An array with one object for each item of an ARRAY. The loop's body writes the object's members. */
#define JSON_ROWS(json, key, row, array)                                                                \
    for (typeof(*(array).items) *row = (json_open(json, key, '['), (array).items);                      \
         json_next_row(json, row && row < (array).items + (array).count); json_close(json, '}'), row++) \
        if (!(json)->muted)

static inline bool json_next_row(struct json *json, bool there_is_one)
{
    if (there_is_one)
        json_open(json, nullptr, '{');
    else
        json_close(json, ']');
    return there_is_one;
}
