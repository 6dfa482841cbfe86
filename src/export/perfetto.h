/* Perfetto's native trace: a run of TracePackets, which are compressed in blocks.
 *
 * All packets are one sequence, so a name is interned once, and each time is a step from the packet before. A
 * lane's index is the uuid of its track. The numbers are those of Perfetto's .proto files. */
#pragma once

#include "export/export.h"
#include "export/lanes.h"
#include "export/proto.h"
#include "export/spool.h"
#include "export/stacks.h"

enum { TRACE_PACKET = 1 };

enum {
    PACKET_CLOCK_SNAPSHOT = 6,
    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_HEAP_PROFILE = 37,
    PACKET_COMPRESSED = 50,
    PACKET_DEFAULTS = 59,
    PACKET_TRACK = 60,
    PACKET_SAMPLE = 66,
};

/* The tables of InternedData. */
enum {
    INTERNED_CATEGORY = 1,
    INTERNED_NAME = 2,
    INTERNED_KEY = 3,
    INTERNED_SOURCE = 4,
    INTERNED_FUNCTION = 5,
    INTERNED_FRAME = 6,
    INTERNED_CALLSTACK = 7,
    INTERNED_BUILD_ID = 16,
    INTERNED_PATH = 17,
    INTERNED_MAPPING = 19,
};

enum { PACKET_ROOM = 16 * FIELD_ROOM }; /* for a packet without its texts */

/* The fields that name a label in an event, ready to copy. */
struct label_fields {
    char bytes[23];
    uint8_t size;
};

struct perfetto {
    struct packer packer;
    struct recording *recording;
    uint64_t clock; /* the time of the last packet that had one */
    struct lanes lanes;
    struct map strings;
    ARRAY(struct label_fields) labels;
    uint64_t flows;
    struct stacks stacks;
    struct spool samples;
    int64_t dump_time; /* of all heap profiles, which must be in order */
    /* For telling what is too much for a browser. */
    uint64_t others, spans_by_bits[65];
};

/* Returns where the packet's fields go. */
static ALWAYS_INLINE char *packet_open(struct perfetto *trace, size_t room)
{
    return proto_open(packer_reserve(&trace->packer, PACKET_ROOM + room), TRACE_PACKET);
}

static ALWAYS_INLINE char *packet_time(struct perfetto *trace, char *at, int64_t time)
{
    uint64_t before = trace->clock;
    trace->clock = wall_time(trace->recording, time);
    return proto_number(at, PACKET_TIMESTAMP, trace->clock - before);
}

static ALWAYS_INLINE void packet_close(struct perfetto *trace, char *packet, char *at)
{
    trace->packer.out.at = proto_close(packet, proto_number(at, PACKET_SEQUENCE, 1));
}

/* Closes the packet's last field too. */
static ALWAYS_INLINE void packet_close_with(struct perfetto *trace, char *packet, char *field, char *at)
{
    packet_close(trace, packet, proto_close(field, at));
}

/* perfetto_tracks.c */
void perfetto_start(struct perfetto *trace);
void perfetto_track(void *context, const struct lane *lane);

/* A packet with one entry of a table of InternedData. The fields after its id go `at`. */
struct interned {
    char *packet, *data, *entry, *at;
};

/* These write packets, so none must be open. */
struct interned interned_open(struct perfetto *trace, unsigned table, uint64_t id, size_t room);
void interned_close(struct perfetto *trace, struct interned opened, char *at);
void perfetto_define(struct perfetto *trace, unsigned table, uint64_t id, struct text text);
/* The id of a lasting text, which is defined once. */
uint64_t perfetto_intern(struct perfetto *trace, unsigned table, const struct text *text);
/* Perfetto knows a process's first thread by its having the process's id. */
uint32_t perfetto_tid(const struct lane *lane);

/* perfetto_samples.c */
void perfetto_take_sample(void *context, const struct lane *lane, const struct sample *sample);
/* Once reading is over, and frames have names. */
void perfetto_write_samples(struct perfetto *trace);
