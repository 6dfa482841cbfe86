/* ittprof's C API: call paths, metrics and tracepoints of your own, for authors of tools and runtimes.
 *
 * Link with -littprof. While no recording is active, every call does nothing and returns 0.
 * All calls are safe on any thread and in signal handlers, use no malloc, and preserve errno. */
#ifndef ITTPROF_H
#define ITTPROF_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* A call path. Two nodes are equal exactly when their paths are, on all threads. 0 is no node.
 * Nodes and metrics last as long as the process, and stay valid in forked children. */
typedef uint64_t ittprof_node;
typedef struct ittprof_metric ittprof_metric;

/* The parent of each thread's outermost frame. */
#define ITTPROF_ROOT ((ittprof_node)1)

typedef enum { ITTPROF_INTEGER, ITTPROF_REAL } ittprof_kind;

/* The metric's kind says which member counts. */
typedef union {
    uint64_t integer;
    double real;
} ittprof_value;

static inline ittprof_value ittprof_integer(uint64_t integer)
{
    ittprof_value value;
    value.integer = integer;
    return value;
}

static inline ittprof_value ittprof_real(double real)
{
    ittprof_value value;
    value.real = real;
    return value;
}

/* Code addresses, innermost first. Each lies inside its instruction: a return address minus one. */
typedef struct {
    uintptr_t *frames;
    size_t count;
    size_t capacity;     /* the most that `count` may become */
    ittprof_node parent; /* what the outermost frame hangs under */
} ittprof_path;

/* May change the frames, the count and the parent, or call ittprof_drop_sample(). It must return. */
typedef void ittprof_editor(ittprof_path *path, void *argument);

enum {
    ITTPROF_SYNCHRONOUS = 1, /* the program's own call caused the sample, and no signal did */
    ITTPROF_NO_TIMELINE = 2  /* counts in totals only, and has no trace node */
};

typedef struct {
    size_t size;         /* sizeof(ittprof_options), so that later versions can add members */
    const void *context; /* a signal handler's third argument, or NULL for the caller's path */
    unsigned skip;       /* innermost frames to leave out; one frame always stays */
    unsigned flags;
    uint64_t time_ns; /* of CLOCK_MONOTONIC, or 0 for now */
    ittprof_editor *editor;
    void *argument;
} ittprof_options;

typedef struct {
    ittprof_node sample; /* ends at the exact instruction */
    ittprof_node trace;  /* ends at the start of that instruction's function */
} ittprof_nodes;

/* Whether this process is being recorded. */
int ittprof_active(void);

/* The same name gives the same metric. NULL if the name is empty, is "cpu", or has another kind already. */
ittprof_metric *ittprof_define_metric(const char *name, const char *unit, ittprof_kind kind);

/* Adds `increment` to the metric at the current call path. With a NULL metric it only finds the nodes.
 * `options` may be NULL. Both nodes are 0 if sampling is disabled or paused, or the sample was dropped. */
ittprof_nodes ittprof_sample(ittprof_metric *metric, ittprof_value increment, const ittprof_options *options);
/* From an editor: refuses the sample that it is editing. */
void ittprof_drop_sample(void);
/* Has `editor` edit each CPU sample, inside the sampler's signal handler. NULL removes it. */
void ittprof_edit_cpu_samples(ittprof_editor *editor, void *argument);

/* These return the node below `parent`, or 0 if that is no node. `frames` are innermost first. */
ittprof_node ittprof_insert_path(ittprof_node parent, const uintptr_t *frames, size_t count);
ittprof_node ittprof_append_leaf(ittprof_node parent, uintptr_t address);
ittprof_node ittprof_append_name(ittprof_node parent, const char *name);
/* Adds to a node without counting a sample. Returns whether it was recorded. */
int ittprof_add(ittprof_node node, ittprof_metric *metric, ittprof_value increment);

/* The caller's path without its `skip` innermost frames, to hand to a thread that it starts or wakes. */
ittprof_node ittprof_capture_creator(unsigned skip);
/* Says which call created the calling thread. Returns whether it was recorded. */
int ittprof_set_creator(ittprof_node creator);

/* Makes the range a data object of that name, until the block around it is freed or the range is named again.
 * A NULL name only ends the objects in the range. Returns whether it was recorded. */
int ittprof_name_object(const void *address, size_t size, const char *name);
/* As ittprof_sample(), but readers show the path below the data object that holds `address`. */
ittprof_nodes ittprof_sample_address(const void *address, ittprof_metric *metric, ittprof_value increment,
                                     const ittprof_options *options);

/* One switch for all samples of the process. Tasks are recorded regardless. */
void ittprof_disable_sampling(void);
void ittprof_enable_sampling(void);
/* Whether a sample taken now would be recorded; a pause prevents that too. */
int ittprof_sampling_enabled(void);

/* A place in the program. Any member may be absent: NULL or 0. Together they are its identity. */
typedef struct {
    const char *name;
    const char *file;
    uint32_t line, column;
    const void *address;    /* of code; it counts as its module and the offset in it */
    const char *back_trace; /* any text that tells apart the callers of one place */
} ittprof_site;

/* A site that has been made known. It lasts as long as the process, and stays valid in forked children. */
typedef struct ittprof_tracepoint ittprof_tracepoint;

/* Equal sites give the same tracepoint, and no others do. The texts are copied. NULL if the site is empty. */
const ittprof_tracepoint *ittprof_make_tracepoint(const ittprof_site *site);
/* Finds one that this process has made, through this API or through XPTI, or returns NULL. */
const ittprof_tracepoint *ittprof_find_tracepoint(uint64_t id);
/* The universal ID, which is the same in every run and process. 0 for NULL. */
uint64_t ittprof_tracepoint_id(const ittprof_tracepoint *tracepoint);
/* Its site, without the address. Absent texts are empty; for NULL they are NULL. */
ittprof_site ittprof_tracepoint_site(const ittprof_tracepoint *tracepoint);

/* A task of the calling thread. These nest with each other and with ITT's tasks. With NULL they do nothing.
 */
void ittprof_begin(const ittprof_tracepoint *tracepoint);
void ittprof_end(const ittprof_tracepoint *tracepoint);

/* The tracepoint of this line. It is made once, so `name` must be the same each time. */
#define ITTPROF_HERE(name)                                                                            \
    __extension__({                                                                                   \
        static const ittprof_tracepoint *ittprof_known_;                                              \
        const ittprof_tracepoint *ittprof_here_ = __atomic_load_n(&ittprof_known_, __ATOMIC_ACQUIRE); \
        if (!ittprof_here_) {                                                                         \
            const ittprof_site ittprof_site_ = {name, __FILE__, __LINE__, 0, NULL, NULL};             \
            if ((ittprof_here_ = ittprof_make_tracepoint(&ittprof_site_)))                            \
                __atomic_store_n(&ittprof_known_, ittprof_here_, __ATOMIC_RELEASE);                   \
        }                                                                                             \
        ittprof_here_;                                                                                \
    })

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
