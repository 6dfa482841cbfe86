#include "analysis/wire.h"

struct sent {
    const void *key;
    uint32_t id;
};

void wire_put(struct wire *wire, const void *data, size_t size)
{
    size_t used = wire->bytes.count;
    if (size)
        memcpy(ARRAY_REACH(wire->bytes, used + size) + used, data, size);
}

const void *wire_get(struct wire *wire, size_t size)
{
    if (size > wire->bytes.count - wire->at) {
        say("a worker's message is cut short");
        exit(1);
    }
    wire->at += size;
    return wire->bytes.items + wire->at - size;
}

void wire_free(struct wire *wire)
{
    free(wire->bytes.items);
    free(wire->received.items);
    map_clear(&wire->sent);
    *wire = (struct wire){};
}

bool wire_put_pointer(struct wire *wire, const void *pointer)
{
    if (!wire->sent.item_size)
        wire->sent = MAP_OF(struct sent);
    struct sent none = {}, *sent = pointer ? map_get(&wire->sent, &pointer) : &none;
    bool is_new = pointer && !sent->id;
    if (is_new)
        sent->id = (uint32_t)wire->sent.count;
    WIRE_PUT(wire, sent->id);
    return is_new;
}

const void *wire_get_pointer(struct wire *wire, uint32_t *id)
{
    uint32_t sent = WIRE_GET(wire, uint32_t);
    const void *known = ARRAY_REACH(wire->received, (size_t)sent + 1)[sent];
    *id = known ? 0 : sent;
    return known;
}

const void *wire_define(struct wire *wire, uint32_t id, const void *thing)
{
    return wire->received.items[id] = thing;
}

void wire_put_bytes(struct wire *wire, struct text bytes)
{
    WIRE_PUT(wire, bytes.length);
    wire_put(wire, bytes.data, bytes.length);
}

struct text wire_get_bytes(struct wire *wire)
{
    size_t length = WIRE_GET(wire, size_t);
    return (struct text){wire_get(wire, length), length};
}

void wire_put_text(struct wire *wire, const struct text *text)
{
    if (wire_put_pointer(wire, text))
        wire_put_bytes(wire, *text);
}

const struct text *wire_get_text(struct wire *wire)
{
    uint32_t id;
    const struct text *known = wire_get_pointer(wire, &id);
    return id ? wire_define(wire, id, pool_intern(wire->pool, wire_get_bytes(wire))) : known;
}

void wire_put_string(struct wire *wire, const char *string)
{
    wire_put_bytes(wire, (struct text){string, string ? strlen(string) + 1 : 0});
}

const char *wire_get_string(struct wire *wire)
{
    struct text bytes = wire_get_bytes(wire);
    return bytes.length ? pool_intern(wire->pool, bytes)->data : nullptr;
}
