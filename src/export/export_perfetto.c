/* The events of a Perfetto trace: slices, counters, instants and flows. */
#include "export/perfetto.h"
#include "export/titles.h"

enum {
    EVENT_CATEGORY = 3,
    EVENT_ARGUMENT = 4,
    EVENT_LEGACY = 6,
    EVENT_TYPE = 9,
    EVENT_NAME_ID = 10,
    EVENT_TRACK = 11,
    EVENT_NAME = 23,
    EVENT_INTEGER = 30,
    EVENT_SOURCE = 34,
    EVENT_REAL = 44,
};

enum { TYPE_NONE, TYPE_BEGIN, TYPE_END, TYPE_INSTANT, TYPE_COUNTER };
enum { ARGUMENT_KEY = 1, ARGUMENT_INTEGER = 4, ARGUMENT_TEXT = 6 };
enum { LEGACY_PHASE = 2, LEGACY_ID = 6, LEGACY_TO_ENCLOSING = 12 };
enum { SOURCE_FILE = 2, SOURCE_LINE = 4 };

static const struct text kind_key = {"kind", 4}, unfinished_key = {"unfinished", 10},
                         value_key = {"value", 5};

struct event_packet {
    char *packet, *event, *at;
};

static ALWAYS_INLINE struct event_packet event_open(struct perfetto *trace, uint64_t track, int64_t time,
                                                    unsigned type, size_t room)
{
    char *packet = packet_open(trace, room),
         *event = proto_open(packet_time(trace, packet, time), PACKET_EVENT);
    char *at = proto_number(event, EVENT_TRACK, track);
    return (struct event_packet){packet, event, type ? proto_number(at, EVENT_TYPE, type) : at};
}

static ALWAYS_INLINE void event_close(struct perfetto *trace, struct event_packet event, char *at)
{
    packet_close_with(trace, event.packet, event.event, at);
}

static void intern_source(struct perfetto *trace, uint64_t id, const struct tracepoint *site)
{
    struct interned entry = interned_open(trace, INTERNED_SOURCE, id, proto_text_room(*site->file));
    interned_close(trace, entry,
                   proto_number(proto_text(entry.at, SOURCE_FILE, *site->file), SOURCE_LINE, site->line));
}

static char *put_category(struct perfetto *trace, char *at, const struct text *domain)
{
    return domain->length
               ? proto_number(at, EVENT_CATEGORY, perfetto_intern(trace, INTERNED_CATEGORY, domain))
               : at;
}

static NOINLINE void meet_label(struct perfetto *trace, const struct span *span)
{
    const struct label *label = span->label;
    struct label_fields *fields = &ARRAY_REACH(trace->labels, (size_t)label->index + 1)[label->index];
    uint64_t id = label->index + 1; /* of its name, and of its place in the source */
    perfetto_define(trace, INTERNED_NAME, id, *span_title(&trace->recording->pool, span, true));
    char *at = put_category(trace, proto_number(fields->bytes, EVENT_NAME_ID, id), label->domain);
    if (label->tracepoint && label->tracepoint->file->length) {
        intern_source(trace, id, label->tracepoint);
        at = proto_number(at, EVENT_SOURCE, id);
    }
    fields->size = (uint8_t)(at - fields->bytes);
}

static void write_begin(void *context, const struct slice *slice, const struct span *span)
{
    struct perfetto *trace = context;
    uint32_t label = span->label->index;
    if (unlikely(label >= trace->labels.count || !trace->labels.items[label].size))
        meet_label(trace, span);
    const struct label_fields *fields = &trace->labels.items[label];
    struct event_packet event = event_open(trace, slice->lane->index, span->begin, TYPE_BEGIN, 0);
    memcpy(event.at, fields, sizeof *fields);
    event_close(trace, event, event.at + fields->size);
}

static char *put_argument(char *at, uint64_t key, struct text value)
{
    int64_t number;
    char *body = proto_open(at, EVENT_ARGUMENT);
    at = proto_number(body, ARGUMENT_KEY, key);
    return proto_close(body, text_is_integer(value, &number)
                                 ? proto_number(at, ARGUMENT_INTEGER, (uint64_t)number)
                                 : proto_text(at, ARGUMENT_TEXT, value));
}

/* The program's keys must not take the place of ours. */
static uint64_t key_of(struct perfetto *trace, const struct attribute *attribute)
{
    const struct text *key = attribute->key;
    if (text_equal(*key, kind_key) || text_equal(*key, unfinished_key))
        key = pool_format(&trace->recording->pool, "metadata_%s", key->data);
    return perfetto_intern(trace, INTERNED_KEY, key);
}

/* Keys are interned before the packet is opened, and only looked up in it. */
static NOINLINE void write_described_end(struct perfetto *trace, const struct lane *lane,
                                         const struct span *span)
{
    uint64_t kind = perfetto_intern(trace, INTERNED_KEY, &kind_key),
             unfinished = perfetto_intern(trace, INTERNED_KEY, &unfinished_key);
    size_t room = 0;
    for (const struct attribute *attribute = span->attributes; attribute; attribute = attribute->next) {
        key_of(trace, attribute);
        room += 2 * FIELD_ROOM + proto_text_room(attribute->value);
    }
    struct event_packet event = event_open(trace, lane->index, lane->now, TYPE_END, room);
    char *at = event.at;
    if (span->label->kind != KIND_TASK)
        at = put_argument(at, kind, text_of(kind_name(span->label->kind)));
    if (span->unfinished)
        at = put_argument(at, unfinished, TEXT("1"));
    for (const struct attribute *attribute = span->attributes; attribute; attribute = attribute->next)
        at = put_argument(at, key_of(trace, attribute), attribute->value);
    event_close(trace, event, at);
}

static void write_end(void *context, const struct slice *slice, const struct span *span)
{
    struct perfetto *trace = context;
    const struct lane *lane = slice->lane;
    trace->spans_by_bits[64 - __builtin_clzll(span_duration(span) | 1)]++;
    if (unlikely(span->attributes || span->unfinished || span->label->kind != KIND_TASK)) {
        write_described_end(trace, lane, span);
        return;
    }
    struct event_packet event = event_open(trace, lane->index, lane->now, TYPE_END, 0);
    event_close(trace, event, event.at);
}

static void write_note(void *context, const struct lane *lane, const struct note *note)
{
    struct perfetto *trace = context;
    if (note->redundant)
        return;
    uint64_t kind = perfetto_intern(trace, INTERNED_KEY, &kind_key),
             value = perfetto_intern(trace, INTERNED_KEY, &value_key);
    char category[FIELD_ROOM], *category_end = put_category(trace, category, note->domain);
    struct event_packet event = event_open(trace, lane->index, note->time, TYPE_INSTANT,
                                           proto_text_room(note->name) + proto_text_room(note->value));
    char *at =
        proto_text(put_bytes(event.at, category, (size_t)(category_end - category)), EVENT_NAME, note->name);
    at = put_argument(at, kind, text_of(note->kind));
    event_close(trace, event, note->value.length ? put_argument(at, value, note->value) : at);
    trace->others++;
}

/* A counter's track cannot show what is not a finite number. */
static void write_count(void *context, const struct lane *lane, const struct entry *entry)
{
    struct perfetto *trace = context;
    long double number = value_number(entry->latest, lane->type);
    if (unlikely(!__builtin_isfinite(number))) {
        char digits[NUMBER_ROOM];
        struct text value = {digits, (size_t)(put_value(digits, entry->latest, lane->type) - digits)};
        write_note(trace, lane->parent,
                   &(struct note){entry->time, "counter", lane->domain, *lane->name, value});
        return;
    }
    bool real = lane_is_real(lane) || number > INT64_MAX;
    struct event_packet event = event_open(trace, lane->index, entry->time, TYPE_COUNTER, 0);
    event_close(trace, event,
                real ? proto_double(event.at, EVENT_REAL, (double)number)
                     : proto_number(event.at, EVENT_INTEGER, (uint64_t)(int64_t)number));
    trace->others++;
}

/* A slice's own flow ids would have to be known when it is written, and make chains and never fans. So an
 * arrow is two events in the manner of JSON, each of which binds to the slice that is open then. A span that
 * took no time is not, and an instant beside it stands in. */
static void write_anchor(struct perfetto *trace, const struct anchor *anchor, char phase)
{
    struct event_packet event;
    if (anchor->brief) {
        event = event_open(trace, anchor->place, anchor->time, TYPE_BEGIN, 0);
        event_close(trace, event, proto_text(event.at, EVENT_NAME, TEXT("flow")));
    }
    event = event_open(trace, anchor->place, anchor->time, TYPE_NONE, 0);
    char *legacy = proto_open(event.at, EVENT_LEGACY);
    char *at = proto_number(proto_number(legacy, LEGACY_PHASE, (uint64_t)phase), LEGACY_ID, trace->flows);
    event_close(trace, event, proto_close(legacy, proto_number(at, LEGACY_TO_ENCLOSING, 1)));
    if (anchor->brief) {
        event = event_open(trace, anchor->place, anchor->time, TYPE_END, 0);
        event_close(trace, event, event.at);
    }
}

static void write_flow(void *context, const struct anchor *from, const struct anchor *to)
{
    struct perfetto *trace = context;
    trace->flows++;
    write_anchor(trace, from, 's');
    write_anchor(trace, to, 'f');
}

/* The least power of ten that leaves no more than so many spans, in nanoseconds. */
static uint64_t duration_that_leaves(const struct perfetto *trace, uint64_t most)
{
    unsigned bits = 63;
    for (uint64_t longer = 0; bits > 1 && (longer += trace->spans_by_bits[bits]) <= most;)
        bits--;
    uint64_t power = 1;
    while (power >> bits == 0)
        power *= 10;
    return power;
}

/* A loaded event takes some hundred bytes, and a browser's tab gets about 2 GB. */
static void warn_of_size(const struct perfetto *trace)
{
    enum { BROWSER_EVENTS = 4000000 };
    static const char *const units[] = {"ns", "us", "ms", "s"};
    uint64_t events = trace->lanes.spans + trace->others + trace->flows;
    if (events <= BROWSER_EVENTS)
        return;
    uint64_t duration = duration_that_leaves(trace, BROWSER_EVENTS / 2);
    size_t unit = 0;
    for (; duration >= 1000 && unit + 1 < COUNT_OF(units); unit++)
        duration /= 1000;
    recording_problem(trace->recording,
                      "%.1f million events are more than a browser is likely to open; shrink the export with "
                      "--min-duration %lu%s, --from and --to, --task, --domains, --thread, --pid or --rank",
                      (double)events / 1e6, duration, units[unit]);
}

void export_perfetto(struct recording *recording, const struct filter *filter, struct output *output)
{
    enum { BLOCK_SIZE = 256 * KIB }; /* Perfetto wants them below 512 KB */
    struct perfetto trace = {{.output = output, .outer = TRACE_PACKET, .inner = PACKET_COMPRESSED},
                             recording,
                             .samples = {output}};
    packer_start(&trace.packer, BLOCK_SIZE);
    stacks_start(&trace.stacks, recording, filter);
    perfetto_start(&trace);
    lanes_read(&trace.lanes, recording, filter,
               &(struct lane_writer){&trace, .sorts = true, .attributes = true, .lane = perfetto_track,
                                     .enter = write_begin, .leave = write_end, .count = write_count,
                                     .note = write_note, .flow = write_flow, .sample = perfetto_take_sample,
                                     .stop = &output->error});
    perfetto_write_samples(&trace);
    packer_finish(&trace.packer);
    warn_of_size(&trace);
    stacks_free(&trace.stacks);
    spool_free(&trace.samples);
    lanes_free(&trace.lanes);
    map_clear(&trace.strings);
    free(trace.labels.items);
}
