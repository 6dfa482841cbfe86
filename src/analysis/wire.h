/* Bytes between workers, which all run the same build. Structures go as they lie in memory, and after each
 * comes what its pointers stand for. */
#pragma once

#include "host/pool.h"

/* Zeroed, it is ready to be written. */
struct wire {
    ARRAY(char) bytes;
    struct map sent; /* the ids of the pointers that have been written */

    /* For reading. */
    size_t at;
    struct pool *pool;
    ARRAY(const void *) received; /* by id */
};

void wire_put(struct wire *wire, const void *data, size_t size);
/* Lasts as long as the wire, and is not aligned. */
const void *wire_get(struct wire *wire, size_t size);
void wire_free(struct wire *wire);

#define WIRE_PUT(wire, place) wire_put(wire, &(place), sizeof(place))
#define WIRE_GET(wire, type)                                     \
    ({                                                           \
        type got_;                                               \
        memcpy(&got_, wire_get(wire, sizeof got_), sizeof got_); \
        got_;                                                    \
    })
/* Runs its body as often as the count that comes next says. */
#define WIRE_EACH(wire) for (size_t left_ = WIRE_GET(wire, size_t); left_; left_--)

/* A thing that many point to is written once. The first is true if its contents are to follow. The second
 * then sets `id`, for wire_define(); otherwise it sets that to 0, and returns the thing or NULL. */
bool wire_put_pointer(struct wire *wire, const void *pointer);
const void *wire_get_pointer(struct wire *wire, uint32_t *id);
const void *wire_define(struct wire *wire, uint32_t id, const void *thing);

/* What is read is interned in the wire's pool. Only the texts of a pool, or NULL, go by pointer. */
void wire_put_text(struct wire *wire, const struct text *text);
const struct text *wire_get_text(struct wire *wire);
void wire_put_bytes(struct wire *wire, struct text bytes);
/* This one lasts as long as the wire. */
struct text wire_get_bytes(struct wire *wire);
/* These take NULL too. */
void wire_put_string(struct wire *wire, const char *string);
const char *wire_get_string(struct wire *wire);
