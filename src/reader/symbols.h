/* The names of code. Addresses are gathered first and named together, so that each file is read once.
 * Names that `record` stored with the recording come first; the files on this machine supply the rest. */
#pragma once

#include "reader/demangle.h"
#include "reader/recording.h"

struct frame {
    const struct text *function, *file; /* the file is empty if it is not known */
    uint32_t line;
};

/* An instruction, or a byte of a static variable. */
struct site {
    const struct text *module;
    const struct frame *frames; /* its function, then those inlined there; NULL until it is resolved */
    uint32_t frame_count;
    uint32_t index;        /* counts the recording's sites from 0 */
    bool ours;             /* in one of ittprof's libraries, and without frames */
    struct origin *origin; /* or NULL */
    uint64_t address;      /* in its origin */
    uint64_t size;         /* of the variable, or 0 */
};

/* These numbers are stored in names files. */
enum origin_kind {
    ORIGIN_CODE,     /* an ELF file or image, by the addresses that it was linked for */
    ORIGIN_ENTRIES,  /* the same, where only the function is wanted */
    ORIGIN_PERF_MAP, /* a process's perf-PID.map */
    ORIGIN_DATA,     /* an ELF file's variables */
    ORIGIN_MEMBERS,  /* the same, where places within one variable are told apart */
};

/* One address, while its origin is being read. */
struct wanted {
    uint64_t address;
    struct site *site;
    const struct text *function; /* or NULL */
    const struct text *file;     /* or NULL; it and the line are of the innermost frame */
    uint32_t line;
    const struct inlined *innermost;
};

struct inlined {
    const struct inlined *outer;
    const struct text *function, *call_file;
    uint32_t call_line;
};

/* Where names come from. */
struct origin {
    struct origin_key {
        const struct text *path;
        uint64_t build; /* the hash of the build id; for a perf map, what tells its process from others */
        uint64_t kind;
    } key;
    const struct text *module;
    struct text build_id, image; /* either may be empty */
    uint64_t wall_ns;    /* when the process had the file, or for a perf map when the run began; or 0 */
    uint32_t parent_pid; /* of a forked process, which inherits code; or 0 */
    bool missing;        /* so its sites have only addresses for names */
    struct map sites;
    ARRAY(struct wanted) wanted; /* the sites that have no names yet */
};

struct known_origin {
    struct origin_key key;
    struct origin *origin;
};

struct symbols {
    struct recording *recording;
    struct map origins;
    uint32_t site_count;
};

/* The recording's, with the stored names loaded at the first call. */
struct symbols *symbols_of(struct recording *recording);
void symbols_free(struct symbols *symbols);

struct origin *symbols_origin(struct symbols *symbols, struct origin_key key);
/* A new site is wanted until symbols_resolve(), unless `frames` are given for it. Those must last. */
struct site *symbols_site(struct symbols *symbols, struct origin *origin, uint64_t address,
                          const struct frame *frames, uint32_t frame_count);
/* A site that is in no origin. */
struct site *symbols_new_site(struct symbols *symbols, const struct text *module, const struct frame *frames,
                              uint32_t frame_count);
/* The function or variable that a REC_FUNCTION stands for. */
const struct site *symbols_function(struct symbols *symbols, const struct event *event);

/* Names the wanted sites of the origins whose kinds are in `kinds`, a bit for each. `resolved` may be NULL;
 * it is called for each origin that could be read, while its sites are still listed as wanted. */
void symbols_resolve(struct symbols *symbols, unsigned kinds,
                     void (*resolved)(void *context, const struct origin *origin), void *context);
enum {
    NAMING_ORIGINS = 1 << ORIGIN_ENTRIES | 1 << ORIGIN_MEMBERS, /* of tasks and sync objects */
    ALL_ORIGINS = NAMING_ORIGINS | 1 << ORIGIN_CODE | 1 << ORIGIN_PERF_MAP | 1 << ORIGIN_DATA,
};

/* The first that is at `address` or after it, or the end. They are sorted while their origin is read. */
struct wanted *wanted_from(const struct origin *origin, uint64_t address);
#define WANTED_IN(each, origin, start, size)                                                             \
    for (struct wanted *each = wanted_from(origin, start);                                               \
         (each) < (origin)->wanted.items + (origin)->wanted.count && (each)->address - (start) < (size); \
         (each)++)
