#include "analysis/values.h"

#include "host/sort.h"

void values_start(struct values *values, struct pool *pool)
{
    *values = (struct values){pool, MAP_OF(struct value_row)};
}

static void add_changes(struct value_row *row, uint64_t count, uint64_t last, int64_t time)
{
    if (count && (!row->count || time >= row->time)) {
        row->last = last;
        row->time = time;
    }
    row->count += count;
}

void values_next_process(struct values *values)
{
    ARRAY_EACH (key, values->changed) {
        struct value_row *row = map_find(&values->rows, key);
        add_changes(row, row->current.count, row->current.last, row->current.time);
        row->current.count = 0;
    }
    values->changed.count = 0;
}

static struct value_row *row_for(struct values *values, const struct entry *entry, enum value_class class,
                                 uint64_t type)
{
    return map_get(&values->rows, &(struct value_row){{entry->domain, entry->name, class, (uint32_t)type}});
}

static void widen(struct value_row *row, uint64_t min, uint64_t max)
{
    uint64_t type = row->key.type;
    long double least = value_number(row->min, type);
    bool first = !(row->count + row->current.count) || __builtin_isnan(least);
    if (first || value_number(min, type) < least)
        row->min = min;
    if (first || value_number(max, type) > value_number(row->max, type))
        row->max = max;
}

static void take_counter(struct values *values, const struct entry *entry)
{
    struct value_row *row = row_for(values, entry, VALUES_COUNTER, entry->event->variant);
    widen(row, entry->event->value, entry->event->value);
    if (!row->current.count++)
        *ARRAY_ADD(values->changed) = row->key;
    row->current.last = entry->latest;
    row->current.time = entry->time;
}

static void set_context(struct values *values, struct value_row *row, const char *key, struct text data,
                        uint64_t type)
{
    attributes_set(&row->context, &(struct entry){&(struct event){.data = data, .variant = type},
                                                  .name = pool_intern(values->pool, text_of(key))});
}

static void take_context(struct values *values, const struct entry *entry)
{
    struct value_row *row = row_for(values, entry, VALUES_COUNTER, entry->event->variant);
    const char *key;
    for (struct text items = entry->event->data, value; context_next(&items, &key, &value);)
        set_context(values, row, key, value, VALUE_TEXT);
}

static void take_histogram(struct values *values, const struct entry *entry)
{
    const struct event *event = entry->event;
    struct value_row *row = row_for(values, entry, VALUES_HISTOGRAM, 0);
    row->count++;
    attributes_free(&row->context);
    if (event->more.length && value_size(event->value))
        set_context(values, row, "x", event->more, event->value);
    if (value_size(event->variant))
        set_context(values, row, "y", event->data, event->variant);
}

void values_take(struct values *values, const struct entry *entry)
{
    const struct event *event = entry->event;
    struct value_row *row;
    switch (event_info(event)->action) {
    case DO_COUNTER:
        take_counter(values, entry);
        break;
    case DO_CONTEXT:
        take_context(values, entry);
        break;
    case DO_HISTOGRAM:
        take_histogram(values, entry);
        break;
    case DO_METADATA:
        if (entry->within || !id_is_null(event->id))
            break;
        row = row_for(values, entry, VALUES_METADATA, 0);
        row->count++;
        attributes_set(&row->context, entry);
        break;
    case DO_ALLOCATE: /* a reallocation frees the old block, unless it fails */
        row = row_for(values, entry, VALUES_HEAP, 0);
        row->count += event->address != 0;
        row->bytes += event->address ? event->size : 0;
        row->frees += event->value && (event->address || !event->size);
        break;
    case DO_FREE:
        row_for(values, entry, VALUES_HEAP, 0)->frees += event->address != 0;
        break;
    default:
        break;
    }
}

void values_put(struct wire *wire, const struct values *values)
{
    WIRE_PUT(wire, values->rows.count);
    MAP_EACH (struct value_row, row, &values->rows) {
        WIRE_PUT(wire, *row);
        wire_put_text(wire, row->key.domain);
        wire_put_text(wire, row->key.name);
        for (const struct attribute *item = row->context; item; item = item->next) {
            wire_put_string(wire, item->key->data);
            wire_put_bytes(wire, item->value);
        }
        wire_put_string(wire, nullptr);
    }
}

void values_merge(struct wire *wire, struct values *values)
{
    WIRE_EACH (wire) {
        struct value_row sent = WIRE_GET(wire, struct value_row);
        sent.key.domain = wire_get_text(wire);
        sent.key.name = wire_get_text(wire);
        struct value_row *row = map_get(&values->rows, &sent);
        if (sent.count)
            widen(row, sent.min, sent.max);
        add_changes(row, sent.count, sent.last, sent.time);
        row->bytes += sent.bytes;
        row->frees += sent.frees;
        if (sent.key.class == VALUES_HISTOGRAM)
            attributes_free(&row->context);
        for (const char *key; (key = wire_get_string(wire));)
            set_context(values, row, key, wire_get_bytes(wire), VALUE_TEXT);
    }
}

static int compare_rows(const void *left, const void *right)
{
    const struct value_row *a = left, *b = right;
    int order = text_compare(a->key.domain, b->key.domain);
    order = order ? order : text_compare(a->key.name, b->key.name);
    return order ? order : ORDER(a->key.type, b->key.type);
}

static struct sort_key row_key(const void *item)
{
    const struct value_row *row = item;
    return (struct sort_key){.texts = {row->key.domain, row->key.name}};
}

void values_finish(struct values *values)
{
    MAP_EACH (struct value_row, row, &values->rows)
        *ARRAY_ADD(values->sorted[row->key.class]) = *row;
    for (size_t i = 0; i < VALUE_CLASSES; i++)
        ARRAY_SORT_BY(values->sorted[i], row_key, compare_rows);
}

void values_free(struct values *values)
{
    MAP_EACH (struct value_row, row, &values->rows)
        attributes_free(&row->context);
    map_clear(&values->rows);
    free(values->changed.items);
    for (size_t i = 0; i < VALUE_CLASSES; i++)
        free(values->sorted[i].items);
}
