/* The layouts that ITT's static part shares with a collector. tests/programs/slots.c holds them against the
 * real headers. Wide names are used on Windows only. */
#pragma once

#include "format/event.h"
#include "os/system.h"

struct itt_domain {
    volatile int flags; /* the program's macros call nothing while it is 0 */
    const char *name;
    void *wide_name;
    int id; /* ours: 0 until adopted, and DOMAIN_OFF for one that is not recorded */
    void *unused;
    struct itt_domain *next;
};

struct itt_string {
    const char *text;
    void *wide_text;
    int id;                  /* ours: 0 until adopted */
    struct counter *counter; /* ours: the counter of this name */
    struct itt_string *next;
};

struct itt_counter {
    const char *name;
    void *wide_name;
    const char *domain;
    void *wide_domain;
    int type;
#if __SIZEOF_LONG__ == __SIZEOF_POINTER__
    struct counter *counter; /* ours; the static part zeroes this field, and not the two spare ones */
    int spare_number;
    void *spare_pointer;
#else
    long index; /* too narrow for a pointer */
    int spare_number;
    struct counter *counter; /* ours, and set while the part connects */
#endif
    struct itt_counter *next;
};

struct itt_histogram {
    const struct itt_domain *domain;
    const char *name;
    void *wide_name;
    int x_type, y_type;
    int id; /* ours: the name's, 0 until adopted */
    void *unused;
    struct itt_histogram *next;
};

enum { CONTEXT_LAST_TEXT = 8, CONTEXT_LAST = 17 };

struct itt_context {
    int type;
    const void *value; /* text up to CONTEXT_LAST_TEXT, wide for even types, and after that a uint64_t */
};

/* Context that was bound before the collector loaded. */
struct itt_early_context {
    struct itt_counter *counter;
    int type;
    const char *text;
    void *wide_text;
    uint64_t number;
    int spare_number;
    void *spare_pointer;
    struct itt_early_context *next;
};

struct itt_clock_info {
    uint64_t frequency, base;
};

typedef void itt_clock_callback(struct itt_clock_info *info, void *data);

struct itt_clock {
    struct itt_clock_info info;
    itt_clock_callback *callback;
    void *data;
    int spare_number;
    void *spare_pointer;
    struct itt_clock *next;
};

struct itt_track_group {
    struct itt_string *name;
    void *track;
    int type, spare_number;
    void *spare_pointer, *next;
};

struct itt_track {
    struct itt_string *name;
    struct itt_track_group *group;
    int type;
    int id; /* ours: the string that is the group's name and the track's */
    void *spare_pointer, *next;
};

struct itt_section {
    const char *name;
    int type;
    size_t flags;
    const void *start;
    size_t size, file_offset;
};

struct itt_module {
    unsigned version;
    struct id id;
    int type;
    const char *name;
    const void *bytes;
    size_t size;
    const struct itt_section *sections;
    size_t section_count;
};

enum { ITT_GROUP_FSYNC = 0x20, ITT_SCOPE_HOST = 1 };

struct itt_slot {
    const char *name;
    void **function;
    void *first_call; /* a stub that connects the part */
    void *fallback;
    int group;
};

/* One static part. It has no size field, and older ones end before the last two lists. */
struct itt_part {
    unsigned char magic[8];
    unsigned long major, minor, build;
    long initialized, mutex_initialized, mutex_counter;
    native_mutex mutex;
    void *library, *error_handler, *library_path;
    struct itt_slot *slots;
    struct itt_part *next;
    void *threads;
    struct itt_domain *domains;
    struct itt_string *strings;
    int state;
    struct itt_counter *counters;
    unsigned collects_pt;
    struct itt_histogram *histograms;
    struct itt_early_context *contexts;
};
