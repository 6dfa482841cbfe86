/* An event as four C++ objects, laid out as the Itanium C++ ABI has it. An object points at its methods: two
 * destructors, then the others in the order of Intel's header. Before them stand an offset and the type_info.
 * The objects are made when first asked for, and stay with the event's place when that is used again. */
#include "dispatcher/interfaces.h"

#include "dispatcher/blobs.h"
#include "dispatcher/events.h"
#include "dispatcher/exports.h"

struct faces {
    struct face {
        struct xpti_interface interface;
        struct faces *all;
    } tracepoint, event, payload, metadata;
    struct xpti_event *data;
    const struct xpti_metadata_item *next_item;
};

static struct xpti_event *data_of(const struct face *face)
{
    return face->all->data;
}

static struct xpti_payload *payload_of(const struct face *face)
{
    return data_of(face)->payload;
}

#define GETTER(type, name, value)             \
    static type name(const struct face *self) \
    {                                         \
        return value;                         \
    }

GETTER(struct face *, get_payload, &self->all->payload)
GETTER(struct face *, get_metadata, &self->all->metadata)
GETTER(struct face *, get_event, &self->all->event)
GETTER(uint64_t, get_id, data_of(self)->unique_id)
GETTER(uint64_t, get_instance, data_of(self)->instance_id)
GETTER(uint16_t, get_type, data_of(self)->event_type)
GETTER(uint16_t, get_activity, data_of(self)->activity_type)
GETTER(uint64_t, get_source, data_of(self)->source_id)
GETTER(uint64_t, get_target, data_of(self)->target_id)
GETTER(uint64_t, get_event_flags, data_of(self)->flags)
GETTER(size_t, get_item_count, data_of(self)->metadata.count)
GETTER(const char *, get_name, payload_of(self)->name)
GETTER(const char *, get_file, payload_of(self)->source_file)
GETTER(uint32_t, get_line, payload_of(self)->line_no)
GETTER(uint32_t, get_column, payload_of(self)->column_no)
GETTER(uint64_t, get_payload_flags, payload_of(self)->flags)
GETTER(int32_t, get_name_id, (int32_t)string_add(text_of(get_name(self))))
GETTER(int32_t, get_file_id, (int32_t)string_add(text_of(get_file(self))))
GETTER(bool, is_valid, get_payload_flags(self) & XPTI_IS_REGISTERED)

static void set_activity(const struct face *self, int activity)
{
    data_of(self)->activity_type = (uint16_t)activity;
}

static void set_type(const struct face *self, uint16_t type)
{
    data_of(self)->event_type = type;
}

static enum xpti_result next_item(const struct face *self, const char **key, int32_t *value)
{
    const struct xpti_metadata_item *item = self->all->next_item;
    if (!key)
        return XPTI_INVALIDARG;
    if (!item)
        return XPTI_FALSE;
    *key = xptiLookupString(item->key);
    *value = item->value;
    self->all->next_item = item->next;
    return XPTI_SUCCESS;
}

static enum xpti_result first_item(const struct face *self, const char **key, int32_t *value)
{
    self->all->next_item = data_of(self)->metadata.first;
    return next_item(self, key, value);
}

static enum xpti_result add_item(const struct face *self, const char *key, int32_t value)
{
    return xptiAddMetadata(data_of(self), key, value);
}

static void destruct(const struct face *)
{
}

static void delete_tracepoint(const struct face *self)
{
    event_release(data_of(self));
}

/* The methods of the C++ runtime's type_info for a class, if the program has that runtime. */
extern const void *const class_type_info[] __asm__("_ZTVN10__cxxabiv117__class_type_infoE")
    __attribute__((weak));

/* An object points past the offset and the type_info. */
enum { FIRST_METHOD = 2 };

#define CLASS(name, mangled, ...)                                                       \
    static const void *const name##_type[] = {class_type_info + FIRST_METHOD, mangled}; \
    static const void *const name##_class[] = {nullptr, name##_type, destruct, __VA_ARGS__}

CLASS(tracepoint, "17xpti_tracepoint_t", delete_tracepoint, get_payload, get_metadata, get_event, get_id,
      get_instance, data_of, payload_of);
CLASS(event, "18xpti_trace_event_t", destruct, get_payload, get_metadata, get_id, get_instance, get_type,
      get_activity, get_source, get_target, get_event_flags, set_activity, set_type, payload_of, data_of);
CLASS(payload, "14xpti_payload_t", destruct, get_name, get_file, get_line, get_column, get_payload_flags,
      get_name_id, get_file_id, get_id, is_valid, payload_of);
CLASS(metadata, "15xpti_metadata_t", destruct, first_item, next_item, add_item, get_item_count);

/* NULL for no event, and without memory. */
static struct faces *faces_of(struct xpti_event *event)
{
    if (!event)
        return nullptr;
    uint32_t place = LOAD(event->unused, ACQUIRE);
    if (place)
        return arena_at(ARENA_DATA, place);
    if (!(place = arena_get(ARENA_DATA, sizeof(struct faces))))
        return nullptr;
    struct faces *all = arena_at(ARENA_DATA, place);
    *all = (struct faces){
        .tracepoint = {{tracepoint_class + FIRST_METHOD}, all},
        .event = {{event_class + FIRST_METHOD}, all},
        .payload = {{payload_class + FIRST_METHOD}, all},
        .metadata = {{metadata_class + FIRST_METHOD}, all},
        .data = event,
    };
    return arena_at(ARENA_DATA, place_publish(&event->unused, place));
}

struct xpti_event *tracepoint_event(const struct xpti_interface *tracepoint)
{
    return data_of((const struct face *)tracepoint);
}

struct xpti_interface *xptiCreateTracepoint(const char *name, const char *file, uint32_t line,
                                            uint32_t column, void *address)
{
    bool located = (file && *file) || !(name && *name);
    struct xpti_payload payload = {
        .name = name,
        .source_file = file,
        .line_no = line,
        .column_no = column,
        .code_ptr_va = address,
        .flags = XPTI_HAS_NAME | (located ? XPTI_HAS_LINE | XPTI_HAS_COLUMN : 0),
    };
    struct xpti_event *event = event_make(&payload, XPTI_EVENT_ALGORITHM, XPTI_ACTIVE);
    struct faces *all = faces_of(event);
    if (!all) {
        event_release(event);
        return nullptr;
    }
    all->next_item = nullptr;
    return &all->tracepoint.interface;
}

const struct xpti_interface *xptiRegisterTracepointScope(const char *name, const char *file, uint32_t line,
                                                         uint32_t column, void *address)
{
    return xptiCreateTracepoint(name, file, line, column, address);
}

enum xpti_result xptiDeleteTracepoint(struct xpti_interface *tracepoint)
{
    return tracepoint && event_release(tracepoint_event(tracepoint)) ? XPTI_SUCCESS : XPTI_INVALIDARG;
}

const struct xpti_interface *xptiLookupEvent(uint64_t id)
{
    const struct faces *all = faces_of(event_find(id));
    return all ? &all->event.interface : nullptr;
}

const struct xpti_interface *xptiLookupPayload(uint64_t id)
{
    const struct faces *all = faces_of(event_find(id));
    return all ? &all->payload.interface : nullptr;
}
