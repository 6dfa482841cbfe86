#include "analysis/values.h"

void values_start(struct values *values, struct pool *pool)
{
    *values = (struct values){pool, MAP_OF(struct value_row)};
}

void values_next_process(struct values *values)
{
    values->process++;
}

static struct value_row *row_for(struct values *values, const struct entry *entry, enum value_class class,
                                 uint64_t type)
{
    return map_get(&values->rows, &(struct value_row){{entry->domain, entry->name, class, (uint32_t)type}});
}

static void take_counter(struct values *values, const struct entry *entry)
{
    uint64_t type = entry->event->variant, bits = entry->event->value;
    struct value_row *row = row_for(values, entry, VALUES_COUNTER, type);
    long double number = value_number(bits, type), least = value_number(row->min, type);
    bool first = !row->count++ || __builtin_isnan(least);
    if (first || number < least)
        row->min = bits;
    if (first || number > value_number(row->max, type))
        row->max = bits;
    if (row->count == 1 || row->process == values->process || entry->time >= row->time) {
        row->last = entry->latest;
        row->time = entry->time;
        row->process = values->process;
    }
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

static int compare_rows(const void *left, const void *right)
{
    const struct value_row *a = left, *b = right;
    int order = text_compare(a->key.domain, b->key.domain);
    order = order ? order : text_compare(a->key.name, b->key.name);
    return order ? order : ORDER(a->key.type, b->key.type);
}

void values_finish(struct values *values)
{
    MAP_EACH (struct value_row, row, &values->rows)
        *ARRAY_ADD(values->sorted[row->key.class]) = *row;
    for (size_t class = 0; class < VALUE_CLASSES; class ++)
        ARRAY_SORT(values->sorted[class], compare_rows);
}

void values_free(struct values *values)
{
    MAP_EACH (struct value_row, row, &values->rows)
        attributes_free(&row->context);
    map_clear(&values->rows);
    for (size_t class = 0; class < VALUE_CLASSES; class ++)
        free(values->sorted[class].items);
}
