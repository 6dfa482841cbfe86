#include "cli/json.h"

#include "pairing/entry.h"

/* Whether the limits let the next item be written. */
static bool admit(struct json *json, const char *key)
{
    if (!json->limits || json->muted)
        return !json->muted;
    if (json->depth == 1)
        json->room = json->limits->room(key);
    if (json->depth <= 2 && key)
        json->used = 0;
    bool full = json->used - (json->depth > 2 ? MIN(json->used, json->limits->slack) : 0) > json->room;
    json->omitted += full && !key;
    return !full || key;
}

/* Members of the top object and their items get a line each. Reserves `room` for the value. */
static char *start_item(struct json *json, const char *key, size_t room)
{
    char *at = output_reserve(json->output, 16 + (key ? strlen(key) : 0) + room);
    if (json->has_items)
        *at++ = ',';
    if (json->depth == 1 || (json->depth == 2 && !key))
        at = put_bytes(at, "\n    ", 1 + 2 * json->depth);
    else if (json->has_items && !json->limits)
        *at++ = ' ';
    json->has_items = true;
    return key ? PUT(put_string(PUT(at, "\""), key), "\": ") : at;
}

static void end_item(struct json *json, char *end)
{
    json->used += (size_t)(end - json->output->out.at);
    json->output->out.at = end;
}

void json_raw(struct json *json, const char *key, struct text raw)
{
    if (admit(json, key))
        end_item(json, put_bytes(start_item(json, key, raw.length), raw.data, raw.length));
}

void json_switch(struct json *json, const char *key, bool on)
{
    json_raw(json, key, on ? TEXT("true") : TEXT("false"));
}

void json_null(struct json *json, const char *key)
{
    json_raw(json, key, TEXT("null"));
}

void json_open(struct json *json, const char *key, char bracket)
{
    if (!admit(json, key)) {
        json->muted++;
        return;
    }
    end_item(json, put_bytes(start_item(json, key, 1), &bracket, 1));
    json->depth++;
    json->has_items = false;
}

void json_close(struct json *json, char bracket)
{
    if (json->muted) {
        json->muted--;
        return;
    }
    if (json->omitted) {
        char *at = PUT(start_item(json, nullptr, 16 + NUMBER_ROOM), "{\"omitted\": ");
        end_item(json, PUT(put_unsigned(at, json->omitted), "}"));
        json->omitted = 0;
    }
    json->has_items = true;
    json->used++;
    output_text(json->output, --json->depth ? (struct text){&bracket, 1} : TEXT("\n}\n"));
}

static char *put_page_text(char *at, struct text text)
{
    for (const char *sign; text.length && (sign = memchr(text.data, '<', text.length));) {
        size_t before = (size_t)(sign - text.data);
        at = PUT(put_json(at, (struct text){text.data, before}), "\\u003c");
        text = (struct text){sign + 1, text.length - before - 1};
    }
    return put_json(at, text);
}

/* The nearest place at or before `place` that is not inside a character. */
static size_t character_start(struct text text, size_t place)
{
    for (int steps = 0; steps < 3 && place && (text.data[place] & 0xc0) == 0x80; steps++)
        place--;
    return place;
}

static char *put_limited_text(char *at, struct text text, size_t limit)
{
    if (text.length <= limit)
        return put_page_text(at, text);
    size_t head = character_start(text, limit / 2), tail = character_start(text, text.length - limit / 2 + 6);
    at = PUT(put_page_text(at, (struct text){text.data, head}), "…");
    return put_page_text(at, (struct text){text.data + tail, text.length - tail});
}

void json_text(struct json *json, const char *key, struct text text)
{
    if (!admit(json, key))
        return;
    char *at = PUT(start_item(json, key, 2 + ESCAPE_ROOM * text.length), "\"");
    at = json->limits ? put_limited_text(at, text, json->limits->text) : put_json(at, text);
    end_item(json, PUT(at, "\""));
}

void json_unsigned(struct json *json, const char *key, uint64_t number)
{
    if (admit(json, key))
        end_item(json, put_unsigned(start_item(json, key, NUMBER_ROOM), number));
}

void json_signed(struct json *json, const char *key, int64_t number)
{
    if (admit(json, key))
        end_item(json, put_signed(start_item(json, key, NUMBER_ROOM), number));
}

void json_value(struct json *json, const char *key, uint64_t bits, uint64_t type)
{
    if (!admit(json, key))
        return;
    char *at = start_item(json, key, NUMBER_ROOM);
    end_item(json,
             __builtin_isfinite(value_number(bits, type)) ? put_value(at, bits, type) : PUT(at, "null"));
}

void json_real(struct json *json, const char *key, double number)
{
    json_value(json, key, value_bits(&number, VALUE_DOUBLE), VALUE_DOUBLE);
}
