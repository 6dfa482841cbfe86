#include "format/record.h"

static const unsigned char *blob_get(const unsigned char *at, const unsigned char *end, struct text *blob)
{
    uint64_t length;
    at = varint_get(at, &length);
    if (at > end || length > (size_t)(end - at))
        return nullptr;
    *blob = (struct text){(const char *)at, length};
    return at + length;
}

const unsigned char *record_get(const unsigned char *at, const unsigned char *end, struct event *event,
                                uint64_t *delta)
{
#define X(field) offsetof(struct event, field),
    static const uint8_t offsets[] = {EVENT_FIELDS(X)};
#undef X
    static const struct event blank = {.data = {"", 0}, .more = {"", 0}};
    *event = blank;

    struct compact compact = record_get_compact(at);
    if (compact.size) {
        event->type = compact.begins ? REC_TASK_BEGIN : REC_TASK_END;
        event->domain = compact.domain;
        event->name = compact.name;
        *delta = compact.delta;
        return compact.size <= end - at ? at + compact.size : nullptr;
    }

    if (*at != GENERAL_TAG)
        return nullptr;
    event->type = at[1];
    at = varint_get(at + 2, delta);
    if (at >= end)
        return nullptr;
    uint64_t mask;
    at = varint_get(at, &mask);
    if (at > end || (mask & MASK_DATA && !(at = blob_get(at, end, &event->data))) ||
        (mask & MASK_MORE && !(at = blob_get(at, end, &event->more))))
        return nullptr;
    for (mask >>= 2; mask && at <= end; mask &= mask - 1) {
        size_t field = (size_t)__builtin_ctzll(mask);
        uint64_t value;
        at = varint_get(at, &value);
        if (field < COUNT_OF(offsets))
            memcpy((char *)event + offsets[field], &value, sizeof value);
    }
    return at <= end ? at : nullptr;
}
