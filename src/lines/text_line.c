#include "lines/text_line.h"

/* For a line's level and function, and for the words and numbers of any template. Texts come on top. */
enum { HEAD_ROOM = 128, TEMPLATE_ROOM = 512 };

static char *put_context(char *at, struct text items)
{
    const char *key;
    for (struct text value; context_next(&items, &key, &value);)
        at = PUT(put_printable(at, value), ";");
    return at;
}

static NOINLINE char *put_rare_code(char *at, char code, const struct entry *entry)
{
    const struct event *event = entry->event;
    switch (code) {
    case 'l':
        return put_printable(at, *entry->label);
    case 's':
        return put_printable(at, event->data);
    case 'm':
        return put_printable(at, event->more);
    case 'T':
        return put_signed(at, entry->time);
    case 'B':
        return put_signed(at, entry->since);
    case 'p':
        return put_hex(at, event->address);
    case 'q':
        return put_hex(at, event->value);
    case 'u':
        return put_unsigned(at, event->value);
    case 't':
        return put_unsigned(at, event->variant);
    case 'z':
        return put_unsigned(at, event->size);
    case 'v':
        return put_value(at, event->value, event->variant);
    case 'c':
        return put_unsigned(at, values_count(event->data, event->variant));
    case 'a':
        return put_values(at, event->data, event->variant);
    case 'x':
        return event->more.length ? PUT(put_values(PUT(at, "x_data[]="), event->more, event->value), " ")
                                  : at;
    case 'k':
        return put_context(at, event->data);
    case 'L':
        return put_unsigned(at, values_count(event->more, VALUE_U64));
    default:
        return at;
    }
}

/* The % codes of format/records.def. */
static char *put_code(char *at, char code, const struct entry *entry)
{
    if (code == 'd' || code == 'n')
        return put_printable(at, code == 'd' ? *entry->domain : *entry->name);
    if (code == 'i' || code == 'j')
        return put_id(at, code == 'i' ? entry->event->id : entry->event->other);
    return put_rare_code(at, code, entry);
}

/* Copies the template a word at a time, up to its next % or its end. */
static char *put_call_arguments(char *at, const struct entry *entry)
{
    const uint64_t ones = 0x0101010101010101;
    for (const char *line = event_info(entry->event)->line.data; *line;) {
        uint64_t word;
        memcpy(&word, line, sizeof word);
        uint64_t stops = ((word - ones) | ((word ^ ones * '%') - ones)) & ones * 0x80;
        size_t length = stops ? (size_t)__builtin_ctzll(stops) / 8 : sizeof word;
        at = (char *)memcpy(at, &word, sizeof word) + length;
        line += length;
        if (*line == '%') {
            at = put_code(at, line[1], entry);
            line += 2;
        }
    }
    return at;
}

static size_t call_arguments_room(const struct entry *entry)
{
    const struct event *event = entry->event;
    /* A line table or a module's bytes are counted, not printed. */
    size_t more = event_info(event)->action == DO_CODE ? 0 : event->more.length;
    return TEMPLATE_ROOM +
           ESCAPE_ROOM * (entry->domain->length + entry->name->length + entry->label->length) +
           VALUES_ROOM * (event->data.length + more);
}

void text_line(struct out *out, const struct entry *entry)
{
    const struct record_info *info = event_info(entry->event);
    char *at = info->function.length ? out_reserve(out, HEAD_ROOM + call_arguments_room(entry)) : nullptr;
    if (!at)
        return;
    bool incorrect = info->flags & IS_NAMED && !entry->event->name;
    at = put_bytes(incorrect ? PUT(at, "[WARN] ") : PUT(at, "[INFO] "), info->function.data,
                   info->function.length);
    if (incorrect)
        at = PUT(at, "(...) - Incorrect function call");
    else if (!info->line.length)
        at = PUT(at, "(...) - function call");
    else
        at = put_call_arguments(PUT(at, "(...) - function args: "), entry);
    out->at = PUT(at, "\n");
}

void text_message(struct out *out, const char *level, const char *function, const char *prefix,
                  struct text message)
{
    char *at = out_reserve(out, HEAD_ROOM + strlen(function) + ESCAPE_ROOM * message.length);
    if (!at)
        return;
    at = put_string(PUT(put_string(PUT(at, "["), level), "] __"), function);
    out->at = PUT(put_printable(put_string(PUT(at, "(...) - "), prefix), message), "\n");
}

void text_losses(struct out *out, uint64_t lost)
{
    char count[NUMBER_ROOM];
    if (lost)
        text_message(out, "ERROR", "itt_collector",
                     "lost_events=", (struct text){count, (size_t)(put_unsigned(count, lost) - count)});
}
