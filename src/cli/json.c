#include "cli/json.h"

#include "pairing/entry.h"

/* Members of the top object and their items get a line each. Reserves `room` for the value. */
static char *start_item(struct json *json, const char *key, size_t room)
{
    char *at = output_reserve(json->output, 16 + (key ? strlen(key) : 0) + room);
    if (json->has_items)
        *at++ = ',';
    if (json->depth == 1 || (json->depth == 2 && !key))
        at = put_bytes(at, "\n    ", 1 + 2 * json->depth);
    else if (json->has_items)
        *at++ = ' ';
    json->has_items = true;
    return key ? PUT(put_string(PUT(at, "\""), key), "\": ") : at;
}

void json_raw(struct json *json, const char *key, struct text raw)
{
    json->output->out.at = put_bytes(start_item(json, key, raw.length), raw.data, raw.length);
}

void json_open(struct json *json, const char *key, char bracket)
{
    json_raw(json, key, (struct text){&bracket, 1});
    json->depth++;
    json->has_items = false;
}

void json_close(struct json *json, char bracket)
{
    json->has_items = true;
    output_text(json->output, --json->depth ? (struct text){&bracket, 1} : TEXT("\n}\n"));
}

void json_text(struct json *json, const char *key, struct text text)
{
    json->output->out.at =
        PUT(put_json(PUT(start_item(json, key, 2 + ESCAPE_ROOM * text.length), "\""), text), "\"");
}

void json_unsigned(struct json *json, const char *key, uint64_t number)
{
    json->output->out.at = put_unsigned(start_item(json, key, NUMBER_ROOM), number);
}

void json_signed(struct json *json, const char *key, int64_t number)
{
    json->output->out.at = put_signed(start_item(json, key, NUMBER_ROOM), number);
}

void json_value(struct json *json, const char *key, uint64_t bits, uint64_t type)
{
    char *at = start_item(json, key, NUMBER_ROOM);
    json->output->out.at =
        __builtin_isfinite(value_number(bits, type)) ? put_value(at, bits, type) : PUT(at, "null");
}

void json_real(struct json *json, const char *key, double number)
{
    json_value(json, key, value_bits(&number, VALUE_DOUBLE), VALUE_DOUBLE);
}
