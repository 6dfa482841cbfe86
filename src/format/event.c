#include "format/event.h"

const struct record_info record_infos[256] = {
#define RECORD(number, symbol, action, kind, flags, function, line) \
    [number] = {DO_##action,                                        \
                KIND_##kind,                                        \
                IS_##flags,                                         \
                {function, sizeof(function) - 1},                   \
                {line "\0\0\0\0\0\0\0", sizeof(line) - 1}},
#include "format/records.def"
};

bool event_counts(const struct event *event)
{
    const struct record_info *info = event_info(event);
    if (info->action == DO_SAMPLING) /* the sampler's records are no calls of the program */
        return (event->type == REC_SAMPLE && event->name) || event->type == REC_DATA_SAMPLE;
    return info->flags != IS_INTERNAL && info->action != DO_POP && info->action != DO_CLOSE &&
           info->action != DO_CANCEL && info->action != DO_RELEASE;
}

long double value_number(uint64_t bits, uint64_t type)
{
    union {
        uint64_t bits;
        float single;
        double real;
    } as = {bits};
    switch (type) {
    case VALUE_S64:
        return (long double)(int64_t)bits;
    case VALUE_S32:
        return (int32_t)bits;
    case VALUE_S16:
        return (int16_t)bits;
    case VALUE_FLOAT:
        return as.single;
    case VALUE_DOUBLE:
        return as.real;
    default:
        return (long double)bits;
    }
}

const char *kind_name(enum kind kind)
{
    static const char *const names[] = {"",       "task", "overlapped", "region", "frame", "event",
                                        "marker", "call", "kernel",     "wait",   "hold"};
    return names[kind];
}
