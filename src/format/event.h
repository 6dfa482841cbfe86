/* An event: what a source hands to the recorder, and what a record decodes to. */
#pragma once

#include "base/base.h"

enum record_type {
#define RECORD(number, symbol, action, kind, flags, function, line) REC_##symbol = (number),
#include "format/records.def"
};

/* What a record does. Many types share an action, and differ only in the call that they came from. */
enum action {
    DO_UNKNOWN,
    DO_DEFINE,
    DO_PUSH, /* begins a task on the thread's stack */
    DO_POP,
    DO_HIDE, /* pushes `value` tasks that began during a pause */
    DO_OPEN, /* begins a span that is found again by its id or name */
    DO_CLOSE,
    DO_WHOLE, /* a span given in one call, from `since` to its time */
    DO_GROUP,
    DO_FORGET,
    DO_RELATION,
    DO_METADATA,
    DO_HISTOGRAM,
    DO_COUNTER,
    DO_CONTEXT,
    DO_SYNC_NAME,
    DO_SYNC_DESTROY,
    DO_PREPARE,
    DO_CANCEL,
    DO_ACQUIRE,
    DO_RELEASE,
    DO_THREAD_NAME,
    DO_TRACK,
    DO_CONTROL,
    DO_PAUSE_SEEN,
    DO_ALLOCATE,
    DO_FREE,
    DO_CODE,
    DO_PROBLEM,
    DO_SAMPLING,
    DO_NOTE, /* shown in exports, and means nothing to a report */
};

enum kind {
    KIND_NONE,
    KIND_TASK,
    KIND_OVERLAPPED,
    KIND_REGION,
    KIND_FRAME,
    KIND_EVENT,
    KIND_MARKER,
    KIND_CALL,   /* of a runtime's API */
    KIND_KERNEL, /* time on a device */
    KIND_WAIT,
    KIND_HOLD,
};

enum record_flag {
    IS_NONE = 0,
    IS_ALWAYS = 1,               /* recorded during a pause too */
    IS_INTERNAL = 2 | IS_ALWAYS, /* no call of the program, so never a lost event */
    IS_NAMED = 4,                /* the text log calls it incorrect without a name */
    IS_ANY_THREAD = 8,           /* another thread may end it */
    IS_FORMATTED = 16,           /* metadata without a key */
    IS_DESCRIBED = 32,           /* `more` holds the span's metadata: see format/items.h */
};

struct record_info {
    uint8_t action, kind, flags;
    struct text function;
    struct text line; /* ASCII, followed by a word of zeros */
};

extern const struct record_info record_infos[256];

/* The types of values, the scopes of metadata and the relations keep ITT's numbers. */
enum value_type {
    VALUE_TEXT,
    VALUE_U64,
    VALUE_S64,
    VALUE_U32,
    VALUE_S32,
    VALUE_U16,
    VALUE_S16,
    VALUE_FLOAT,
    VALUE_DOUBLE,
};

enum scope { SCOPE_UNKNOWN, SCOPE_GLOBAL, SCOPE_PROCESS, SCOPE_THREAD, SCOPE_TASK, SCOPE_MARKER };

enum relation {
    RELATION_DEPENDENT_ON = 1,
    RELATION_SIBLING_OF,
    RELATION_PARENT_OF,
    RELATION_CONTINUATION_OF,
    RELATION_CHILD_OF,
    RELATION_CONTINUED_BY,
    RELATION_PREDECESSOR_TO,
};

enum { SYNC_BARRIER = 1 };

/* The nodes of call paths that no record defines. */
enum {
    NODE_ROOT = 1,      /* of paths that reach the start of their thread */
    NODE_PARTIAL = 2,   /* the root of those that do not */
    NODE_UNSAMPLED = 3, /* CPU time without a path */
    NODE_FIRST_DEFINED = 16,
};

/* The `variant` of a sample. */
enum sample_flag {
    SAMPLE_REAL = 1,     /* the weight is the bits of a double */
    SAMPLE_ADDITION = 2, /* adds weight, and is not counted as a sample */
    SAMPLE_OFF_TIMELINE = 4,
    SAMPLE_SYNCHRONOUS = 8,
};

struct id {
    uint64_t d1, d2, d3;
};

/* The third number of an id from XPTI, which keeps it apart from those that ITT programs make. */
enum { XPTI_ID_TAG = 0x58 };

/* The numeric fields, in the order in which they are stored. Add new ones at the end. */
#define EVENT_FIELDS(X) \
    X(domain)           \
    X(name)             \
    X(address)          \
    X(value)            \
    X(variant)          \
    X(serial)           \
    X(id.d1) X(id.d2) X(id.d3) X(other.d1) X(other.d2) X(other.d3) X(size) X(at) X(at_ns) X(since) X(label)

/* A field that is zero takes no room. docs/format.md lists the fields of each record type. */
struct event {
    uint8_t type;
    uint64_t domain, name, label; /* ids of a domain and of two strings */
    uint64_t address, size;
    uint64_t value;
    uint64_t variant; /* a value's type, a scope or a relation */
    uint64_t serial;  /* orders the values of one counter */
    struct id id, other;
    uint64_t at;    /* a time that the program gave, in ticks, or */
    uint64_t at_ns; /* in nanoseconds of CLOCK_MONOTONIC */
    uint64_t since; /* in ticks */
    struct text data, more;
};

/* The most that `data` and `more` hold together. */
#define EVENT_DATA_LIMIT GIB

static inline bool id_is_null(struct id id)
{
    return (id.d1 | id.d2 | id.d3) == 0;
}

static inline bool id_equal(struct id a, struct id b)
{
    return a.d1 == b.d1 && a.d2 == b.d2 && a.d3 == b.d3;
}

static inline const struct record_info *event_info(const struct event *event)
{
    return &record_infos[event->type];
}

/* Whether losing the event loses something of its own. The end of a span counts with its begin. */
bool event_counts(const struct event *event);

/* Bytes in one number of that type, or 0 if it is no type of number. */
static inline size_t value_size(uint64_t type)
{
    static const uint8_t sizes[] = {0, 8, 8, 4, 4, 2, 2, 4, 8};
    return type < COUNT_OF(sizes) ? sizes[type] : 0;
}

static inline bool value_is_real(uint64_t type)
{
    return type == VALUE_FLOAT || type == VALUE_DOUBLE;
}

/* A number's bytes, as the `value` of a counter record holds them. */
static inline uint64_t value_bits(const void *number, uint64_t type)
{
    union {
        uint64_t wide;
        uint32_t medium;
        uint16_t narrow;
    } bits;
    size_t size = value_size(type);
    if (size == 8)
        return memcpy(&bits, number, 8), bits.wide;
    if (size == 4)
        return memcpy(&bits, number, 4), bits.medium;
    return memcpy(&bits, number, 2), bits.narrow;
}

/* Exact for every type, since a long double has at least 64 bits of mantissa. */
long double value_number(uint64_t bits, uint64_t type);
const char *kind_name(enum kind kind);
