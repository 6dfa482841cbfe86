/* What events refer to: the clock, strings and tracks. */
#include "export/perfetto.h"
#include "export/titles.h"

enum { CLOCK_WALL = 1, CLOCK_COARSE = 4, CLOCK_STEPS = 64, STATE_CLEARED = 1 };
enum { SNAPSHOT_CLOCK = 1, SNAPSHOT_PRIMARY = 2, CLOCK_ID = 1, CLOCK_TIME = 2, CLOCK_INCREMENTAL = 3 };
enum { DEFAULTS_CLOCK = 58 };
enum { ENTRY_ID = 1, ENTRY_TEXT = 2 };
enum {
    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    TRACK_PARENT = 5,
    TRACK_COUNTER = 8
};
enum {
    PROCESS_PID = 1,
    PROCESS_NAME = 6,
    PROCESS_LABEL = 8,
    THREAD_PID = 1,
    THREAD_TID = 2,
    THREAD_NAME = 5
};
enum { COUNTER_UNIT = 3, COUNTER_UNIT_NAME = 6, UNIT_NANOSECONDS = 1, UNIT_COUNT = 2, UNIT_BYTES = 3 };

struct known_string {
    struct {
        const struct text *text;
        uint64_t table;
    } key;
    uint64_t id;
};

static char *put_clock(char *at, unsigned id, uint64_t time)
{
    char *clock = proto_open(at, SNAPSHOT_CLOCK);
    at = proto_number(proto_number(clock, CLOCK_ID, id), CLOCK_TIME, time);
    return proto_close(clock, proto_number(at, CLOCK_INCREMENTAL, id == CLOCK_STEPS));
}

void perfetto_start(struct perfetto *trace)
{
    trace->strings = MAP_OF(struct known_string);
    trace->clock = wall_time(trace->recording, 0);
    char *packet = packet_open(trace, 0), *field = proto_open(packet, PACKET_DEFAULTS);
    char *at = proto_close(field, proto_number(field, DEFAULTS_CLOCK, CLOCK_STEPS));
    field = proto_open(proto_number(at, PACKET_FLAGS, STATE_CLEARED), PACKET_CLOCK_SNAPSHOT);
    at = put_clock(put_clock(field, CLOCK_WALL, trace->clock), CLOCK_STEPS, trace->clock);
    at = put_clock(at, CLOCK_COARSE, trace->clock); /* which heap profiles are dated by */
    packet_close_with(trace, packet, field, proto_number(at, SNAPSHOT_PRIMARY, CLOCK_WALL));
}

struct interned interned_open(struct perfetto *trace, unsigned table, uint64_t id, size_t room)
{
    char *packet = packet_open(trace, room), *data = proto_open(packet, PACKET_INTERNED),
         *entry = proto_open(data, table);
    return (struct interned){packet, data, entry, proto_number(entry, ENTRY_ID, id)};
}

void interned_close(struct perfetto *trace, struct interned opened, char *at)
{
    packet_close_with(trace, opened.packet, opened.data, proto_close(opened.entry, at));
}

void perfetto_define(struct perfetto *trace, unsigned table, uint64_t id, struct text text)
{
    struct interned entry = interned_open(trace, table, id, proto_text_room(text));
    interned_close(trace, entry, proto_text(entry.at, ENTRY_TEXT, text));
}

uint64_t perfetto_intern(struct perfetto *trace, unsigned table, const struct text *text)
{
    struct known_string *known = map_get(&trace->strings, &(struct known_string){{text, table}});
    if (!known->id) {
        known->id = trace->strings.count;
        perfetto_define(trace, table, known->id, *text);
    }
    return known->id;
}

uint32_t perfetto_tid(const struct lane *lane)
{
    return lane->role == LANE_THREAD && lane->tid != lane->process->pid ? lane->tid
                                                                        : lane->process->unique_pid;
}

static char *put_process(char *at, const struct lane *lane)
{
    const struct process *process = lane->process;
    char *body = proto_open(at, TRACK_PROCESS);
    at = proto_text(proto_number(body, PROCESS_PID, process->unique_pid), PROCESS_NAME, *lane->name);
    return proto_close(body, process->rank >= 0 ? proto_text(at, PROCESS_LABEL, *process->host) : at);
}

static char *put_thread(char *at, const struct lane *lane)
{
    char *body = proto_open(at, TRACK_THREAD);
    at = proto_number(proto_number(body, THREAD_PID, lane->process->unique_pid), THREAD_TID,
                      perfetto_tid(lane));
    return proto_close(body, lane->name->length ? proto_text(at, THREAD_NAME, *lane->name) : at);
}

static unsigned known_unit(struct text unit)
{
    return text_equal(unit, TEXT("bytes"))   ? UNIT_BYTES
           : text_equal(unit, TEXT("ns"))    ? UNIT_NANOSECONDS
           : text_equal(unit, TEXT("count")) ? UNIT_COUNT
                                             : 0;
}

/* Not every version shows a unit that it does not know. */
static const struct text *counter_title(struct pool *pool, const struct lane *lane)
{
    const struct text *name = lane->domain->length ? task_title(pool, lane->domain, lane->name) : lane->name;
    return lane->unit->length && !known_unit(*lane->unit)
               ? pool_format(pool, "%s (%s)", name->data, lane->unit->data)
               : name;
}

static char *put_counter(char *at, const struct lane *lane)
{
    struct text unit = *lane->unit;
    unsigned known = known_unit(unit);
    char *body = proto_open(at, TRACK_COUNTER);
    return proto_close(body, known         ? proto_number(body, COUNTER_UNIT, known)
                             : unit.length ? proto_text(body, COUNTER_UNIT_NAME, unit)
                                           : body);
}

void perfetto_track(void *context, const struct lane *lane)
{
    struct perfetto *trace = context;
    struct pool *pool = &trace->recording->pool;
    bool counts = lane->role == LANE_COUNTER;
    const struct text *name = counts                    ? counter_title(pool, lane)
                              : lane->role == LANE_SIDE ? side_title(pool, lane)
                                                        : lane->name;
    char *packet = packet_open(trace, proto_text_room(*name) +
                                          proto_text_room(counts ? *lane->unit : *lane->process->host)),
         *track = proto_open(packet, PACKET_TRACK), *at = proto_number(track, TRACK_UUID, lane->index);
    if (lane->role == LANE_PROCESS)
        at = put_process(at, lane);
    else if (lane->role == LANE_THREAD)
        at = put_thread(at, lane);
    else
        at = proto_text(proto_number(at, TRACK_PARENT, lane->parent->index), TRACK_NAME, *name);
    packet_close_with(trace, packet, track, counts ? put_counter(at, lane) : at);
}
