/* An event's metadata as items. The dispatcher stores each key and value once, so a thread remembers what
 * their ids stood for, and mostly asks it nothing. */
#include "base/hash.h"
#include "base/parse.h"
#include "base/put.h"
#include "recorder/print.h"
#include "sources/xpti/xpti.h"
#include "unwind/peek.h"

/* Of bytes that we cannot interpret, this many are shown. */
enum { SHOWN_BYTES = 64 };
/* For those in hexadecimal, or for the ten numbers of an enqueue with their names. */
enum { BINARY_ROOM = 12 * NUMBER_ROOM };

static uint32_t string_of(struct text text)
{
    const struct itt_string *own = own_string(text);
    return own ? (uint32_t)own->id : 0;
}

static void add(struct listener *listener, struct item item)
{
    if (item.key && listener->item_count < ITEM_LIMIT)
        listener->items[listener->item_count++] = item;
}

void items_add_number(struct listener *listener, const char *key, uint64_t number)
{
    add(listener, (struct item){intern_string(key), VALUE_U64, number});
}

void items_add_text(struct listener *listener, const char *key, const char *text)
{
    if (text)
        add(listener, (struct item){intern_string(key), VALUE_TEXT, intern_string(text)});
}

static char *put_range(char *at, const char *name, const size_t range[3])
{
    at = put_unsigned(PUT(put_string(at, name), "="), range[0]);
    return put_unsigned(PUT(put_unsigned(PUT(at, ","), range[1]), ","), range[2]);
}

static char *put_binary(char *at, struct text key, struct text bytes)
{
    struct xpti_kernel_enqueue enqueue;
    struct xpti_kernel_argument argument;
    if (bytes.length == sizeof enqueue && text_equal(key, TEXT("enqueue_kernel_data"))) {
        memcpy(&enqueue, bytes.data, sizeof enqueue);
        at = put_range(put_range(at, "global", enqueue.global_size), " local", enqueue.local_size);
        return put_unsigned(PUT(put_range(at, " offset", enqueue.offset), " arguments="), enqueue.args_num);
    }
    if (bytes.length == sizeof argument && glob_matches(TEXT("arg*"), key)) {
        memcpy(&argument, bytes.data, sizeof argument);
        return put_signed(PUT(put_signed(PUT(at, "kind="), argument.type), " size="), argument.size);
    }
    for (size_t i = 0; i < MIN(bytes.length, SHOWN_BYTES); i++) {
        *at++ = "0123456789abcdef"[(unsigned char)bytes.data[i] >> 4];
        *at++ = "0123456789abcdef"[bytes.data[i] & 15];
    }
    return bytes.length > SHOWN_BYTES ? PUT(at, "...") : at;
}

/* The machines that we run on are little-endian. */
static struct item value_of(struct text key, struct text bytes, uint8_t type)
{
    char text[BINARY_ROOM];
    uint64_t bits = 0;
    bool fits = bytes.length && bytes.length <= sizeof bits;
    if (fits)
        memcpy(&bits, bytes.data, bytes.length);
    if (fits && type == XPTI_VALUE_UNSIGNED)
        return (struct item){0, VALUE_U64, bits};
    if (fits && type == XPTI_VALUE_SIGNED) {
        uint64_t sign = 1ULL << (8 * bytes.length - 1);
        return (struct item){0, VALUE_S64, (bits ^ sign) - sign};
    }
    if (type == XPTI_VALUE_FLOATING && (bytes.length == sizeof(float) || bytes.length == sizeof(double)))
        return (struct item){0, bytes.length == sizeof(float) ? VALUE_FLOAT : VALUE_DOUBLE, bits};
    if (fits && type == XPTI_VALUE_BOOLEAN)
        bytes = bits ? TEXT("true") : TEXT("false");
    else if (type == XPTI_VALUE_STRING)
        bytes.length = strnlen(bytes.data, bytes.length);
    else
        bytes = (struct text){text, (size_t)(put_binary(text, key, bytes) - text)};
    return (struct item){0, VALUE_TEXT, string_of(bytes)};
}

static bool copy_may_fault(char *to, struct xpti_object object)
{
    for (size_t done = 0; done < object.size; done += PEEK_PAGE)
        if (!peek_copy(to + done, (uintptr_t)object.data + done, MIN(object.size - done, PEEK_PAGE)))
            return false;
    return true;
}

/* Intel's dispatcher moves its objects, and frees their old place, whenever another thread's new one makes
 * the table grow. That thread may not have notified yet, so we cannot know that there is none. A copy is good
 * if the object is still there afterwards. */
static bool copy_moving_object(char *to, int32_t id, struct xpti_object object)
{
    for (;;) {
        bool copied = copy_may_fault(to, object);
        const char *place = dispatcher.lookup_object(id).data;
        if (place == object.data)
            return copied;
        object.data = place;
    }
}

/* Its key is 0 if there is nothing to record. SYCL's sym_ keys repeat the site. */
static NOINLINE struct item look_up(uint32_t key_id, int32_t value_id)
{
    struct text key = text_of(dispatcher.lookup_string(key_id));
    struct item item = {};
    struct printed scratch;
    budget_count_object(value_id);
    if (!key.length || value_id < 0 ||
        globs_choose("sym_function_name,sym_source_file_name,sym_line_no,sym_column_no", key))
        return item;
    struct xpti_object object = dispatcher.lookup_object(value_id);
    bool may_move = !dispatcher.memory;
    char *copy = print_scratch(&scratch, may_move ? object.size : 0);
    if (object.data && copy && (!may_move || copy_moving_object(copy, value_id, object))) {
        item = value_of(key, (struct text){may_move ? copy : object.data, object.size}, object.type);
        item.key = string_of(key);
    }
    print_finish(&scratch);
    return item;
}

/* Each has two places, so that two items of one event do not keep pushing each other out. */
static struct item recall(struct listener *listener, uint32_t key, int32_t value)
{
    uint64_t ids = ~((uint64_t)key << 32 | (uint32_t)value); /* so an empty place has the invalid ones */
    struct known_item *pair = &listener->known[hash_words(&ids, 1) % (COUNT_OF(listener->known) / 2) * 2];
    if (pair[1].ids == ids)
        return pair[1].item;
    if (unlikely(pair[0].ids != ids)) {
        pair[1] = pair[0];
        pair[0] = (struct known_item){ids, look_up(key, value)};
    }
    return pair[0].item;
}

/* Another thread may be adding to the list, so the walk has a bound. */
void items_gather(struct listener *listener, const struct xpti_event *event)
{
    uint32_t generation = LOAD(dispatcher.generation, RELAXED);
    if (unlikely(listener->generation != generation)) {
        listener->generation = generation;
        memset(listener->known, 0, sizeof listener->known);
    }
    size_t left = ITEM_LIMIT;
    for (const struct xpti_metadata_item *each = event ? event->metadata.first : nullptr; each && left--;
         each = each->next)
        add(listener, recall(listener, each->key, each->value));
}

static const struct item *find(const struct listener *listener, const char *key)
{
    const struct name *name = listener->item_count ? names_find(NAME_STRING, text_of(key)) : nullptr;
    for (uint32_t i = 0; name && i < listener->item_count; i++)
        if (listener->items[i].key == name->id)
            return &listener->items[i];
    return nullptr;
}

uint64_t items_number(const struct listener *listener, const char *key)
{
    const struct item *item = find(listener, key);
    return item && item->type != VALUE_TEXT ? item->value : 0;
}

struct text items_text(const struct listener *listener, const char *key)
{
    const struct item *item = find(listener, key);
    const struct name *value = item && item->type == VALUE_TEXT ? names_string(item->value) : nullptr;
    return value ? value->text : TEXT("");
}

struct text items_pack(struct listener *listener)
{
    unsigned char *at = listener->packed;
    for (uint32_t i = 0; i < listener->item_count; i++)
        at = item_put(at, listener->items[i]);
    return (struct text){(const char *)listener->packed, (size_t)(at - listener->packed)};
}
