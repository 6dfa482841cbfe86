/* What the files of the XPTI subscriber share.
 *
 * A dispatcher announces each stream, and then calls back for each notification, on the thread that made it.
 * We link to no dispatcher, since a program without XPTI has none, and look its functions up when it first
 * calls. */
#pragma once

#include "format/items.h"
#include "format/xpti_abi.h"
#include "sources/itt/itt.h"
#include "sources/xpti/ur.h"

struct xpti_stream {
    const struct itt_domain *handle; /* NULL until we subscribe */
    uint32_t domain;                 /* 0 if --domains leaves it out, and it serves only to time kernels */
    uint8_t number;                  /* the dispatcher's */
    bool of_runtime;     /* SYCL's or Unified Runtime's: its spans nest, and we know what its user data is */
    bool of_buffers;     /* sycl.experimental.buffer */
    bool of_ur;          /* ur.call */
    bool releases_calls; /* we may release the events of its calls: see budget.c */
    bool overlapping;    /* its spans have turned out not to nest */
};

struct notification {
    struct xpti_stream *stream;
    uint16_t type;
    const struct xpti_event *event; /* may be NULL */
    uint64_t instance;
    const void *user_data;
};

struct open_scope {
    const struct xpti_stream *stream;
    uint64_t key; /* with `type`, that of its begin, it is what an end must match */
    uint32_t type;
    uint32_t name;
};

enum { SCOPE_LIMIT = 256, ITEM_LIMIT = 1024, REMEMBERED = 256 };

/* What we keep for a thread that notifies. Other threads read only `depth` and the scopes' keys. */
struct listener {
    struct link link;
    bool busy;           /* inside a notification: any other comes from a call of our own */
    uint32_t generation; /* of the dispatcher whose ids are in `known` */
    uint32_t depth, item_count;
    uint32_t overdraft; /* notifications since the budget was reached */
    struct known_item {
        uint64_t ids; /* the dispatcher's, of a key and a value */
        struct item item;
    } known[REMEMBERED];
    const void *seen[REMEMBERED];        /* recent events */
    const struct xpti_event *call_event; /* of the latest call to Unified Runtime that has ended */
    uint32_t call_generation;

    /* kernels.c: what the arguments of a call that is under way were changed to point at. */
    struct ur_queue_properties properties;
    void *own_event;
    struct queue *new_queue; /* that SYCL is yet to name */
    uint64_t call_began;

    struct open_scope scopes[SCOPE_LIMIT];
    struct item items[ITEM_LIMIT];
    unsigned char packed[ITEM_LIMIT * ITEM_ROOM + RECORD_SLACK];
};

/* A task has the id that edges know its event by. */
static inline struct id task_id(uint64_t event)
{
    return event ? (struct id){event, 0, XPTI_ID_TAG} : (struct id){};
}

/* connect.c */
extern struct dispatcher {
    uint8_t (*register_stream)(const char *name);
    enum xpti_result (*register_callback)(uint8_t stream, uint16_t type, xpti_callback *callback);
    enum xpti_result (*unregister_callback)(uint8_t stream, uint16_t type, xpti_callback *callback);
    const char *(*lookup_string)(uint32_t id);
    struct xpti_object (*lookup_object)(int32_t id);
    void (*set_enabled)(bool enabled);
    void (*release_event)(struct xpti_event *event);
    void *create_tracepoint; /* only those have it that make a new event for each visit */
    size_t (*memory)(void);  /* only ours has it */
    uint32_t generation;     /* counts the times that it has started over */
} dispatcher;

struct wanted_symbol {
    const char *name;
    void *place;
};

/* Looks the symbols up in the module that holds `address`. Returns the first that is missing, or NULL. */
const char *xpti_resolve(const void *address, const struct wanted_symbol *symbols, size_t count);
bool xpti_is_off(void);
/* Whether XPTI_SUBSCRIBERS has this library, or with `other`, one besides it. */
bool xpti_lists_subscriber(bool other);
/* Makes the dispatcher stop calling us, and the runtime stop tracing unless another subscriber listens. */
void xpti_disconnect(void);
/* Records the message, unless `said` shows that it has been. `said` may be NULL. */
void xpti_problem(bool *said, const char *format, ...) PRINTF(2);

/* listeners.c */
/* The calling thread's, or NULL without memory. */
struct listener *listener_current(void);
/* How many threads have one now. */
size_t listeners_count(void);
/* Whether any thread has a scope open with that key. */
bool listeners_have_scope(uint64_t key);

/* notify.c */
void xpti_notify(const struct notification *notification);
extern bool xpti_was_heard;

/* scopes.c */
/* The id that the record of the scope's begin has. */
struct id scope_id(const struct notification *notification);
void scope_begin(struct listener *listener, const struct notification *notification, enum record_type record,
                 uint32_t name);
/* These two give the listener's items to the span. */
void scope_end(struct listener *listener, const struct notification *notification);
/* Ends the runtime's innermost scopes, whose own ends may never come. */
void scopes_abandon(struct listener *listener);
/* The thread's innermost task, or NULL. */
const struct open_scope *scope_of_task(const struct listener *listener);

/* items.c: each notification fills the listener's items anew. */
void items_gather(struct listener *listener, const struct xpti_event *event);
void items_add_number(struct listener *listener, const char *key, uint64_t number);
void items_add_text(struct listener *listener, const char *key, const char *text);
/* 0 and empty if there is no such item. */
uint64_t items_number(const struct listener *listener, const char *key);
struct text items_text(const struct listener *listener, const char *key);
struct text items_pack(struct listener *listener);

/* allocations.c */
void allocations_take(const struct listener *listener, const struct notification *notification);

/* budget.c */
void budget_start(void);
/* For that version of ur.call. */
bool budget_may_release_calls(unsigned major, unsigned minor);
/* For each notification that has an event. */
void budget_take(struct listener *listener, const struct notification *notification);
void budget_count_object(int32_t id);
bool budget_is_spent(void);
/* Stops the tracing when it is time to. */
void budget_enforce(struct listener *listener);

/* kernels.c */
/* Before the span of a call on ur.call begins, and after it has ended. */
void kernels_before_call(struct listener *listener, const struct notification *notification);
void kernels_after_call(struct listener *listener, const struct notification *notification);
/* From the items of SYCL's queue_create. */
void kernels_name_queue(struct listener *listener);
/* Records the kernels that are complete, and lets the others go. */
void kernels_finish(void);
