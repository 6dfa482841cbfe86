#include "pairing/entry.h"

#include "base/memory.h"
#include "base/put.h"

const struct text no_text = {"", 0};

struct span span_of_whole(const struct entry *entry)
{
    bool frame = event_info(entry->event)->kind == KIND_FRAME;
    /* A frame that begins at 0 was stamped before a collector was there to tell the time. */
    return (struct span){.begin = frame && entry->event->since ? MIN(entry->since, entry->time) : entry->time,
                         .end = entry->time,
                         .domain = entry->domain,
                         .name = frame ? entry->domain : entry->name,
                         .pid = entry->pid,
                         .tid = entry->tid,
                         .kind = event_info(entry->event)->kind,
                         .scope = (uint8_t)entry->event->variant,
                         .whole = true,
                         .has_ids = true,
                         .id = entry->event->id,
                         .parent = entry->event->other,
                         .tracepoint = entry->tracepoint};
}

char *put_value(char *at, uint64_t bits, uint64_t type)
{
    if (value_is_real(type))
        return put_real(at, (double)value_number(bits, type), type == VALUE_FLOAT);
    if (type == VALUE_S64 || type == VALUE_S32 || type == VALUE_S16)
        return put_signed(at, (int64_t)value_number(bits, type));
    return put_unsigned(at, bits);
}

size_t values_count(struct text data, uint64_t type)
{
    return value_size(type) ? data.length / value_size(type) : 0;
}

char *put_values(char *at, struct text data, uint64_t type)
{
    for (size_t i = 0, count = values_count(data, type); i < count; i++)
        at = PUT(put_value(at, value_bits(data.data + i * value_size(type), type), type), ";");
    return at;
}

bool context_next(struct text *items, const char **key, struct text *value)
{
    static const char *const keys[] = {
        "unknown", "name",      "name",      "device",     "device",           "units",
        "units",   "pci_addr",  "pci_addr",  "tid",        "max_val",          "bandwidth",
        "latency", "occupancy", "on_thread", "is_abs_val", "cpu_instructions", "cpu_cycles"};
    if (items->length < 2)
        return false;
    size_t type = (unsigned char)items->data[0];
    *key = keys[type < COUNT_OF(keys) ? type : 0];
    *value = (struct text){items->data + 1, strnlen(items->data + 1, items->length - 2)};
    *items = (struct text){value->data + value->length + 1, items->length - value->length - 2};
    return true;
}

void attributes_set(struct attribute **attributes, const struct entry *metadata)
{
    static const struct text keyless = {"metadata", 8};
    const struct event *event = metadata->event;
    const struct text *key = metadata->name->length ? metadata->name : &keyless;
    bool numeric = event->variant != VALUE_TEXT;
    size_t size =
        sizeof **attributes + (numeric ? VALUES_ROOM * event->data.length + NUMBER_ROOM : event->data.length);
    struct attribute *fresh = memory_get(size);
    if (!fresh)
        return;
    char *start = (char *)(fresh + 1);
    char *end = numeric ? put_values(start, event->data, event->variant)
                        : put_bytes(start, event->data.data, event->data.length);
    *fresh = (struct attribute){
        .key = key, .size = size, .value = {start, (size_t)(end - start) - (numeric && end > start)}};

    /* Past this many keys on one span, a new key takes the place of the last. */
    enum { KEY_LIMIT = 1024 };
    for (int count = 1; *attributes && !text_equal(*(*attributes)->key, *key) && count < KEY_LIMIT; count++)
        attributes = &(*attributes)->next;
    struct attribute *old = *attributes;
    fresh->next = old ? old->next : nullptr;
    *attributes = fresh;
    if (old)
        memory_put(old, old->size);
}

void attributes_free(struct attribute **attributes)
{
    for (struct attribute *old; (old = *attributes);) {
        *attributes = old->next;
        memory_put(old, old->size);
    }
}
