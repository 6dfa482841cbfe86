/* The metadata of a span, packed into the `more` of one of its records. Each item is three varints: the
 * string id of its key, its enum value_type, and its bits or, for text, a string id. */
#pragma once

#include "format/record.h"

struct item {
    uint32_t key;
    uint32_t type;
    uint64_t value;
};

enum { ITEM_ROOM = 3 * VARINT_ROOM };

static inline unsigned char *item_put(unsigned char *at, struct item item)
{
    return varint_put(varint_put(varint_put(at, item.key), item.type), item.value);
}

/* Takes the first item off `items`, which has RECORD_SLACK bytes behind it. */
static inline bool item_next(struct text *items, struct item *item)
{
    const unsigned char *at = (const unsigned char *)items->data, *end = at + items->length;
    uint64_t fields[3];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (at == end || (at = varint_get(at, &fields[i])) > end)
            return false;
    *item = (struct item){(uint32_t)fields[0], (uint32_t)fields[1], fields[2]};
    *items = (struct text){(const char *)at, (size_t)(end - at)};
    return true;
}
