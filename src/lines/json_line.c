#include "lines/json_line.h"

/* For the keys, numbers and ids of any event, of one attribute, and of a tracepoint. Texts come on top. */
enum { EVENT_ROOM = 640, ATTRIBUTE_ROOM = 32, SITE_ROOM = 128 };

struct head {
    struct text name, category;
    char phase;
    struct flow_end where;
};

/* Writes the fields that all events share, with `room` for what follows. Returns the end, or NULL. */
static ALWAYS_INLINE char *put_head(struct out *out, struct head head, size_t room)
{
    char *at = out_reserve(out, EVENT_ROOM + ESCAPE_ROOM * (head.name.length + head.category.length) + room);
    if (!at)
        return nullptr;
    at = put_json(PUT(put_json(PUT(at, ",\n{\"name\":\""), head.name), "\",\"cat\":\""), head.category);
    at = PUT(at, "\",\"ph\":\"");
    *at++ = head.phase;
    at = put_timestamp(PUT(at, "\",\"ts\":"), head.where.time, &out->time);
    uint64_t place = ~((uint64_t)head.where.pid << 32 | head.where.tid);
    if (unlikely(out->place.key != place || !place))
        memo_set(
            &out->place, place,
            put_unsigned(PUT(put_unsigned(PUT(out->place.text, ",\"pid\":"), head.where.pid), ",\"tid\":"),
                         head.where.tid));
    return put_memo(at, &out->place);
}

static NOINLINE char *put_rare_head(struct out *out, struct head head, size_t room)
{
    return put_head(out, head, room);
}

static char *put_key(char *at, const char *key)
{
    return PUT(put_string(PUT(at, ",\""), key), "\":");
}

static char *put_text_field(char *at, const char *key, struct text text)
{
    return PUT(put_json(PUT(put_key(at, key), "\""), text), "\"");
}

static NOINLINE char *put_id_field(char *at, const char *key, struct id id)
{
    return PUT(put_id(PUT(put_key(at, key), "\""), id), "\"");
}

static char *put_number_field(char *at, const char *key, uint64_t number)
{
    return put_unsigned(put_key(at, key), number);
}

static char *put_address_field(char *at, const char *key, uint64_t address)
{
    return PUT(put_hex(PUT(put_key(at, key), "\""), address), "\"");
}

static char *put_values_field(char *at, const char *key, struct text data, uint64_t type)
{
    return PUT(put_values(PUT(put_key(at, key), "\""), data, type), "\"");
}

static char *put_api(char *at, const char *api)
{
    return PUT(put_string(PUT(at, ",\"args\":{\"api\":\""), api), "\"");
}

/* Only tasks nest on their thread's track. The rest are asynchronous, and so get tracks of their own. */
static NOINLINE char *put_span_start(char *at, const struct span *span, bool shared_file)
{
    if (span->kind != KIND_TASK) {
        bool has_id = !id_is_null(span->id) || span->kind == KIND_FRAME;
        at = shared_file ? PUT(at, ",\"id2\":{\"local\":\"") : PUT(at, ",\"id\":\"");
        at = has_id ? put_id(at, span->id) : put_unsigned(PUT(at, "#"), span->serial);
        at = shared_file ? PUT(at, "\"}") : PUT(at, "\"");
    }
    enum kind kind = span->label ? span->label->kind : span->kind;
    return put_api(at, kind_name(kind == KIND_OVERLAPPED ? KIND_TASK : kind));
}

static struct head span_head(const struct span *span, char phase, int64_t time)
{
    return (struct head){*span->name, *span->domain, phase, {time, span->pid, span->tid}};
}

static char *put_attributes(char *at, const struct attribute *attribute)
{
    for (; attribute; attribute = attribute->next) {
        /* The program's keys must not take the place of ours. */
        bool taken =
            text_equal(*attribute->key, TEXT("api")) || text_equal(*attribute->key, TEXT("unfinished"));
        at = put_json(taken ? PUT(at, ",\"metadata_") : PUT(at, ",\""), *attribute->key);
        at = PUT(put_json(PUT(at, "\":\""), attribute->value), "\"");
    }
    return at;
}

static size_t attributes_room(const struct attribute *attribute)
{
    size_t room = 0;
    for (; attribute; attribute = attribute->next)
        room += ATTRIBUTE_ROOM + ESCAPE_ROOM * (attribute->key->length + attribute->value.length);
    return room;
}

/* The drop-in's spans have no label. */
static const struct tracepoint *tracepoint_of(const struct span *span)
{
    return span->label ? span->label->tracepoint : nullptr;
}

static size_t site_room(const struct span *span)
{
    return unlikely(tracepoint_of(span)) ? SITE_ROOM + ESCAPE_ROOM * tracepoint_of(span)->file->length : 0;
}

static NOINLINE char *put_site(char *at, const struct tracepoint *tracepoint)
{
    if (!tracepoint)
        return at;
    at = PUT(at, ",\"tracepoint\":\"0x");
    for (int shift = 60; shift >= 0; shift -= 4) /* all 16 digits, as reports have it */
        *at++ = "0123456789abcdef"[tracepoint->id >> shift & 15];
    at = PUT(at, "\"");
    if (tracepoint->file->length)
        at = put_number_field(put_text_field(at, "file", *tracepoint->file), "line", tracepoint->line);
    return at;
}

static NOINLINE void write_whole(struct out *out, const struct span *span)
{
    bool marker = span->kind == KIND_MARKER;
    char *at = put_rare_head(out, span_head(span, marker ? 'i' : 'X', span->begin),
                             site_room(span) + attributes_room(span->attributes));
    if (!at)
        return;
    if (marker) {
        at = put_text_field(at, "s",
                            span->scope == SCOPE_GLOBAL    ? TEXT("g")
                            : span->scope == SCOPE_PROCESS ? TEXT("p")
                                                           : TEXT("t"));
        at = put_id_field(put_api(at, "marker"), "id", span->id);
    } else {
        at = put_api(put_microseconds(put_key(at, "dur"), span->end - span->begin), "frame");
        at = put_signed(put_key(put_signed(put_key(at, "time_begin"), span->begin), "time_end"), span->end);
    }
    out->at = PUT(put_attributes(put_site(at, tracepoint_of(span)), span->attributes), "}}");
}

void json_begin(struct out *out, const struct span *span, bool shared_file)
{
    if (span->whole) {
        write_whole(out, span);
        return;
    }
    char *at =
        put_head(out, span_head(span, span->kind == KIND_TASK ? 'B' : 'b', span->begin), site_room(span));
    if (!at)
        return;
    if (likely(!span->has_ids)) {
        at = PUT(at, ",\"args\":{\"api\":\"task\",\"taskid\":\"0,0,0\",\"parentid\":\"0,0,0\"");
        out->at = PUT(unlikely(tracepoint_of(span)) ? put_site(at, tracepoint_of(span)) : at, "}}");
        return;
    }
    at = put_span_start(at, span, shared_file);
    if (span->kind == KIND_TASK || span->kind == KIND_OVERLAPPED)
        at = put_id_field(put_id_field(at, "taskid", span->id), "parentid", span->parent);
    else if (span->kind == KIND_REGION || span->kind == KIND_FRAME)
        at = put_id_field(at, "id", span->id);
    out->at = PUT(put_site(at, tracepoint_of(span)), "}}");
}

void json_end(struct out *out, const struct span *span, bool shared_file)
{
    size_t room = attributes_room(span->attributes);
    char *at = span->whole
                   ? nullptr
                   : put_head(out, span_head(span, span->kind == KIND_TASK ? 'E' : 'e', span->end), room);
    if (!at)
        return;
    at = span->kind == KIND_TASK && !span->has_ids ? PUT(at, ",\"args\":{\"api\":\"task\"")
                                                   : put_span_start(at, span, shared_file);
    if (span->unfinished)
        at = PUT(at, ",\"unfinished\":true");
    out->at = PUT(put_attributes(at, span->attributes), "}}");
}

static struct flow_end where_is(const struct entry *entry)
{
    return (struct flow_end){entry->time, entry->pid, entry->tid};
}

static char *put_instant(struct out *out, const struct entry *entry, struct text name, struct text category,
                         const char *api)
{
    const struct event *event = entry->event;
    size_t room =
        ESCAPE_ROOM * (entry->domain->length + entry->name->length + entry->label->length) +
        VALUES_ROOM * (event->data.length + (event->type == REC_HISTOGRAM ? event->more.length : 0));
    char *at = put_rare_head(out, (struct head){name, category, 'i', where_is(entry)}, room);
    return at ? put_api(PUT(at, ",\"s\":\"t\""), api) : nullptr;
}

/* The function's name without its prefix. */
static struct text call_name(const struct event *event)
{
    struct text function = event_info(event)->function;
    size_t prefix = *function.data == '_' ? strlen("__itt_") : 0;
    return (struct text){function.data + prefix, function.length - prefix};
}

static char *put_metadata(struct out *out, const struct entry *entry)
{
    const struct event *event = entry->event;
    char *at =
        put_instant(out, entry, event->name ? *entry->name : TEXT("metadata"), *entry->domain, "metadata");
    if (!at)
        return nullptr;
    at = put_text_field(at, "key", *entry->name);
    if (event->variant == VALUE_TEXT)
        at = put_text_field(put_number_field(at, "count", 1), "data", event->data);
    else
        at = put_values_field(put_number_field(at, "count", values_count(event->data, event->variant)),
                              "data", event->data, event->variant);
    if (!id_is_null(event->id))
        at = put_id_field(at, "id", event->id);
    return event->value ? put_number_field(at, "scope", event->value) : at;
}

static char *put_histogram(struct out *out, const struct entry *entry)
{
    const struct event *event = entry->event;
    char *at = put_instant(out, entry, *entry->name, *entry->domain, "histogram");
    if (!at)
        return nullptr;
    at = put_number_field(at, "length", values_count(event->data, event->variant));
    if (event->more.length)
        at = put_values_field(at, "x", event->more, event->value);
    return put_values_field(at, "y", event->data, event->variant);
}

/* JSON has no NaN or infinity, and Perfetto rejects a counter that is null, so those become instants. */
static char *put_counter(struct out *out, const struct entry *entry)
{
    uint64_t type = entry->event->variant;
    long double number = value_number(entry->latest, type);
    if (!__builtin_isfinite(number)) {
        char *at = put_instant(out, entry, *entry->name, TEXT("counter"), "counter");
        return at ? PUT(put_value(PUT(at, ",\"value\":\""), entry->latest, type), "\"") : nullptr;
    }
    char *at = put_rare_head(out, (struct head){*entry->name, TEXT("counter"), 'C', where_is(entry)},
                             ESCAPE_ROOM * entry->name->length);
    return at ? put_value(PUT(put_json(PUT(at, ",\"args\":{\""), *entry->name), "\":"), entry->latest, type)
              : nullptr;
}

static char *put_context(struct out *out, const struct entry *entry)
{
    char *at = put_instant(out, entry, *entry->name, TEXT("counter"), "counter");
    if (!at)
        return nullptr;
    at = PUT(put_number_field(at, "length", entry->event->value), ",\"context\":\"");
    const char *key;
    for (struct text items = entry->event->data, value; context_next(&items, &key, &value);)
        at = PUT(put_json(at, value), ";");
    return PUT(at, "\"");
}

static char *put_control(struct out *out, const struct entry *entry)
{
    const struct event *event = entry->event;
    const char *scoped = event->type == REC_PAUSE_SCOPED    ? "pause"
                         : event->type == REC_RESUME_SCOPED ? "resume"
                                                            : nullptr;
    char *at =
        put_instant(out, entry, call_name(event), TEXT("ittapi"), scoped ? scoped : call_name(event).data);
    return at && scoped ? put_number_field(at, "scope", event->variant) : at;
}

/* An instant named after the call, with whatever it was given. */
static char *put_call(struct out *out, const struct entry *entry, const char *api, struct text name)
{
    const struct event *event = entry->event;
    char *at = put_instant(out, entry, call_name(event),
                           entry->domain->length ? *entry->domain : TEXT("ittapi"), api);
    if (at && name.length)
        at = put_text_field(at, "name", name);
    if (at && !id_is_null(event->id))
        at = put_id_field(at, "id", event->id);
    if (at && !id_is_null(event->other))
        at = put_id_field(at, event_info(event)->action == DO_RELATION ? "tail" : "parentid", event->other);
    if (at && event->address)
        at = put_address_field(at, "addr", event->address);
    if (at && event->size)
        at = put_number_field(at, "size", event->size);
    return at;
}

static char *put_code(struct out *out, const struct entry *entry)
{
    static const char *const jit_events[] = {"load", "inline", "update", "unload"};
    const struct event *event = entry->event;
    bool jit = event->type >= REC_JIT_LOAD && event->type <= REC_JIT_UNLOAD;
    char *at = put_call(out, entry, jit ? "jit" : "module", event->data);
    if (!at || !jit)
        return at;
    at = put_number_field(put_text_field(at, "event", text_of(jit_events[event->type - REC_JIT_LOAD])),
                          "method_id", event->value);
    return event->name ? put_text_field(at, "source", *entry->name) : at;
}

/* Returns the end of an event that lacks only its two closing braces, or NULL for none. */
static char *put_entry(struct out *out, const struct entry *entry)
{
    const struct event *event = entry->event;
    char *at;
    switch (event_info(event)->action) {
    case DO_METADATA:
        return put_metadata(out, entry);
    case DO_HISTOGRAM:
        return put_histogram(out, entry);
    case DO_COUNTER:
        return put_counter(out, entry);
    case DO_CONTEXT:
        return put_context(out, entry);
    case DO_CONTROL:
        return put_control(out, entry);
    case DO_OPEN: /* an event may never end, so its start is shown now */
        at = event_info(event)->kind == KIND_EVENT ? put_call(out, entry, "event", *entry->name) : nullptr;
        return at && event->data.length ? put_text_field(at, "parameter", event->data) : at;
    case DO_SYNC_NAME:
    case DO_SYNC_DESTROY:
    case DO_PREPARE:
    case DO_CANCEL:
    case DO_ACQUIRE:
    case DO_RELEASE:
        return put_call(out, entry, "sync", *entry->name);
    case DO_GROUP:
        return put_call(out, entry, "task_group", *entry->name);
    case DO_RELATION:
        at = put_call(out, entry, "relation", no_text);
        return at ? put_number_field(at, "relation", event->variant) : nullptr;
    case DO_ALLOCATE:
    case DO_FREE:
        at = put_call(out, entry, "heap", *entry->name);
        return at && event->value ? put_address_field(at, "old_addr", event->value) : at;
    case DO_CODE:
        return event->type == REC_OBJECT_SECTION ? nullptr : put_code(out, entry);
    case DO_PROBLEM:
        return put_instant(out, entry, event->data, TEXT("ittprof"), "problem");
    default:
        return event->type == REC_PT_REGION ? put_call(out, entry, "pt_region", *entry->name) : nullptr;
    }
}

void json_entry(struct out *out, const struct entry *entry)
{
    char *at = put_entry(out, entry);
    if (at)
        out->at = PUT(at, "}}");
}

void json_name(struct out *out, const char *what, const struct entry *where, struct text name)
{
    char *at = put_rare_head(out, (struct head){text_of(what), TEXT("ittapi"), 'M', where_is(where)},
                             ESCAPE_ROOM * name.length);
    if (at)
        out->at = PUT(put_json(PUT(at, ",\"args\":{\"name\":\""), name), "\"}}");
}

void json_losses(struct out *out, const struct entry *where, uint64_t lost)
{
    char *at =
        lost
            ? put_rare_head(out, (struct head){TEXT("lost_events"), TEXT("ittprof"), 'i', where_is(where)}, 0)
            : nullptr;
    if (at)
        out->at =
            PUT(put_number_field(put_api(PUT(at, ",\"s\":\"p\""), "problem"), "lost_events", lost), "}}");
}

void json_flow(struct out *out, bool starts, uint64_t flow, const struct text *domain, struct flow_end end)
{
    char *at = put_rare_head(out, (struct head){no_text, *domain, starts ? 's' : 'f', end}, 0);
    if (!at)
        return;
    at = put_number_field(at, "id", flow);
    out->at = PUT(put_api(starts ? at : PUT(at, ",\"bp\":\"e\""), "flow"), "}}");
}
