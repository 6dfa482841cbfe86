/* Protocol buffers, written as the put_ functions write text, and compressed on their way to the output. */
#pragma once

#include "host/output.h"

enum {
    FIELD_ROOM = 12, /* the most that a number takes with its tag, or the frame of a message */
};

static ALWAYS_INLINE char *proto_varint(char *at, uint64_t value)
{
    for (; value > 127; value >>= 7)
        *at++ = (char)(value | 128);
    *at = (char)value;
    return at + 1;
}

static ALWAYS_INLINE char *proto_number(char *at, unsigned field, uint64_t value)
{
    return proto_varint(proto_varint(at, field << 3), value);
}

static inline char *proto_double(char *at, unsigned field, double value)
{
    return put_bytes(proto_varint(at, field << 3 | 1), &value, sizeof value);
}

/* Returns where the body of the message or string goes. Closing it moves a body of 128 bytes or more. */
static ALWAYS_INLINE char *proto_open(char *at, unsigned field)
{
    return proto_varint(at, field << 3 | 2) + 1;
}

char *proto_close_long(char *body, const char *end);

static ALWAYS_INLINE char *proto_close(char *body, char *end)
{
    if (unlikely(end - body > 127))
        return proto_close_long(body, end);
    body[-1] = (char)(end - body);
    return end;
}

/* As put_printable(), since a string must be UTF-8 and may be shown in a terminal. */
char *proto_text(char *at, unsigned field, struct text text);

static inline size_t proto_text_room(struct text text)
{
    return FIELD_ROOM + ESCAPE_ROOM * text.length;
}

/* Compresses what is written to it in blocks, each of which ends where room was reserved. */
struct packer {
    struct out out; /* reserving room never fails */
    struct output *output;
    struct libdeflate_compressor *compressor;
    char *block;
    size_t capacity;
    /* Each block is a zlib stream in the `inner` field of an `outer` one; without these, a member of a gzip
     * file. */
    unsigned outer, inner;
};

/* Set the output and the fields before. */
void packer_start(struct packer *packer, size_t block_size);
void packer_finish(struct packer *packer);

static ALWAYS_INLINE char *packer_reserve(struct packer *packer, size_t size)
{
    out_reserve(&packer->out, size);
    return packer->out.at;
}
