/* Events to bytes and back. The low bits of a record's first byte tell its form:
 *
 *   ...1  short begin, 32 bits: domain 4, name 12, delta 15
 *   ..10  short end,   16 bits: delta 14
 *   .100  long end,    32 bits: delta 29
 *   1000  long begin,  64 bits: domain 10, name 22, delta 28
 *   0x10  general: type, delta, a mask of the fields that are present, and those fields
 *
 * Encoders are inlined into each entry point, where the tests of absent fields fold away. Both encoders and
 * decoders move whole words, so buffers have RECORD_SLACK bytes to spare. */
#pragma once

#include "format/event.h"

enum { GENERAL_TAG = 0x10, RECORD_SLACK = 16, VARINT_ROOM = 9 };

/* Some bits of a general record's mask. Those after the first two follow EVENT_FIELDS. */
enum { MASK_DATA = 1, MASK_MORE = 2, MASK_ADDRESS = 1 << 4, MASK_VALUE = 1 << 5, MASK_SIZE = 1 << 14 };

static ALWAYS_INLINE uint64_t load_word(const unsigned char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static ALWAYS_INLINE size_t store_word(unsigned char *at, uint64_t word, size_t size)
{
    memcpy(at, &word, size);
    return size;
}

/* The trailing zeros of the first byte count the bytes that follow it. A few sizes and branches that are easy
 * to predict beat counting bits, which is slow on some processors. */
static ALWAYS_INLINE unsigned char *varint_put(unsigned char *at, uint64_t value)
{
    if (likely(value < 1U << 7))
        return at + store_word(at, value << 1 | 1, 1);
    if (likely(value < 1U << 14))
        return at + store_word(at, value << 2 | 2, 2);
    if (value < 1U << 21)
        return at + store_word(at, value << 3 | 4, 4) - 1;
    if (value < 1U << 28)
        return at + store_word(at, value << 4 | 8, 4);
    if (likely(value < 1ULL << 49))
        return at + store_word(at, value << 7 | 64, 8) - 1;
    *at = 0;
    return at + 1 + store_word(at + 1, value, 8);
}

/* With a branch for each usual size, the processor need not wait for one number to find the next. */
static ALWAYS_INLINE const unsigned char *varint_get(const unsigned char *at, uint64_t *value)
{
    uint64_t word = load_word(at);
    if (word & 1)
        return *value = (uint8_t)word >> 1, at + 1;
    if (word & 2)
        return *value = (uint16_t)word >> 2, at + 2;
    if (word & 4)
        return *value = (word & 0xffffff) >> 3, at + 3;
    if ((word & 127) == 64)
        return *value = word << 8 >> 15, at + 7;
    if (unlikely(*at == 0))
        return *value = load_word(at + 1), at + 9;
    unsigned size = (unsigned)__builtin_ctz(*at) + 1;
    *value = word << (64 - 8 * size) >> (64 - 7 * size);
    return at + size;
}

static ALWAYS_INLINE bool record_is_plain_begin(const struct event *event)
{
    return event->type == REC_TASK_BEGIN && id_is_null(event->id) && id_is_null(event->other);
}

/* Each of the three encoders returns the record's size. These two return 0 if the form cannot hold it. */
static ALWAYS_INLINE size_t record_put_short(unsigned char *at, const struct event *event, uint64_t delta)
{
    if (record_is_plain_begin(event) && likely((event->domain >> 4 | event->name >> 12 | delta >> 15) == 0))
        return store_word(at, 1 + (event->domain << 1) + (event->name << 5) + (delta << 17), 4);
    if (event->type == REC_TASK_END && likely(delta < 1U << 14))
        return store_word(at, 2 + (delta << 2), 2);
    return 0;
}

static ALWAYS_INLINE size_t record_put_long(unsigned char *at, const struct event *event, uint64_t delta)
{
    if (record_is_plain_begin(event) && (event->domain >> 10 | event->name >> 22 | delta >> 28) == 0)
        return store_word(at, 8 | event->domain << 4 | event->name << 14 | delta << 36, 8);
    if (event->type == REC_TASK_END && delta >> 29 == 0)
        return store_word(at, 4 | delta << 3, 4);
    return 0;
}

static ALWAYS_INLINE unsigned char *blob_put(unsigned char *at, struct text blob)
{
    if (blob.length == 0)
        return at;
    at = varint_put(at, blob.length);
    memcpy(at, blob.data, blob.length);
    return at + blob.length;
}

/* With `fixed`, only the fields that the compiler knows to be zero are left out, so the mask is a constant.
 */
static ALWAYS_INLINE size_t record_put_general(unsigned char *start, const struct event *event,
                                               uint64_t delta, bool fixed)
{
    uint64_t mask = (event->data.length ? MASK_DATA : 0U) | (event->more.length ? MASK_MORE : 0U),
             bit = MASK_MORE;
#define X(field) \
    mask |= (bit <<= 1, (fixed && !__builtin_constant_p(event->field)) || event->field ? bit : 0);
    EVENT_FIELDS(X)
#undef X
    unsigned char *at = start + store_word(start, GENERAL_TAG | (unsigned)event->type << 8, 2);
    at = varint_put(varint_put(at, delta), mask);
    at = blob_put(blob_put(at, event->data), event->more);
    bit = MASK_MORE;
#define X(field) at = mask & (bit <<= 1) ? varint_put(at, event->field) : at;
    EVENT_FIELDS(X)
#undef X
    return (size_t)(at - start);
}

/* The most that a record takes besides its `data` and `more`, slack included. */
#define X(field) VARINT_ROOM +
enum { RECORD_ROOM = EVENT_FIELDS(X) 2 + 4 * VARINT_ROOM + RECORD_SLACK };
#undef X

/* A task's begin or end in one of the four compact forms. */
struct compact {
    uint32_t size; /* 0 for a general record */
    uint32_t domain, name;
    bool begins;
    uint64_t delta;
};

static ALWAYS_INLINE struct compact record_get_compact(const unsigned char *at)
{
    uint64_t word = load_word(at);
    if (word & 1)
        return (struct compact){4, word >> 1 & 15, word >> 5 & 4095, true, (uint32_t)word >> 17};
    if (word & 2)
        return (struct compact){.size = 2, .delta = (uint16_t)word >> 2};
    if (word & 4)
        return (struct compact){.size = 4, .delta = (uint32_t)word >> 3};
    if (word & 8)
        return (struct compact){8, word >> 4 & 1023, word >> 14 & 0x3fffff, true, word >> 36};
    return (struct compact){};
}

/* What a reader that passes over most records needs of each. */
struct glance {
    uint8_t type;
    uint64_t delta, address;
};

/* As record_get(), and accepts the same records. */
static ALWAYS_INLINE const unsigned char *record_pass(const unsigned char *at, const unsigned char *end,
                                                      struct glance *glance)
{
    struct compact compact = record_get_compact(at);
    if (compact.size) {
        *glance = (struct glance){compact.begins ? REC_TASK_BEGIN : REC_TASK_END, compact.delta};
        return compact.size <= end - at ? at + compact.size : nullptr;
    }
    uint64_t mask, value;
    *glance = (struct glance){at[1]};
    if (*at != GENERAL_TAG || (at = varint_get(at + 2, &glance->delta)) >= end ||
        (at = varint_get(at, &mask)) > end)
        return nullptr;
    if (mask == MASK_ADDRESS) /* as in most sync calls */
        return (at = varint_get(at, &glance->address)) <= end ? at : nullptr;
    for (; mask && at <= end; mask &= mask - 1) {
        at = varint_get(at, &value);
        if ((mask & -mask) == MASK_ADDRESS)
            glance->address = value;
        if (mask & (MASK_DATA | MASK_MORE)) {
            if (at > end || value > (size_t)(end - at))
                return nullptr;
            at += value;
        }
    }
    return at <= end ? at : nullptr;
}

/* Decodes a record of any form and returns the next, or NULL if it is malformed or runs past `end`. */
const unsigned char *record_get(const unsigned char *at, const unsigned char *end, struct event *event,
                                uint64_t *delta);
