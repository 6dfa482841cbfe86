/* XPTI as of oneAPI 2025.3, in C. Members and constants keep the names that Intel's C++ headers give them,
 * which lets a test hold each against its original. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define XPTI_INVALID_ID UINT32_MAX /* of a string or an object, and an unknown line or column */
/* What a dispatcher writes into a payload that has none. */
#define XPTI_UNKNOWN_NAME "<unknown-function>"
#define XPTI_UNKNOWN_FILE "<unknown-file>"

/* clang-format off */
#define XPTI_RESULTS(X) \
    X(SUCCESS, 0) X(FALSE, 1) X(FAIL, 0x80004001) X(NOTIMPL, 0x80004002) X(DUPLICATE, 0x80004003) \
    X(NOTFOUND, 0x80004004) X(UNDELETE, 0x80004005) X(INVALIDARG, 0x80004006)

/* X(our name after XPTI_, Intel's enumeration, Intel's name, value) */
#define XPTI_CONSTANTS(X) \
    X(GRAPH_CREATE,             trace_point_type_t, graph_create, 2) \
    X(NODE_CREATE,              trace_point_type_t, node_create, 4) \
    X(EDGE_CREATE,              trace_point_type_t, edge_create, 6) \
    X(REGION_BEGIN,             trace_point_type_t, region_begin, 8) \
    X(REGION_END,               trace_point_type_t, region_end, 9) \
    X(TASK_BEGIN,               trace_point_type_t, task_begin, 10) \
    X(TASK_END,                 trace_point_type_t, task_end, 11) \
    X(BARRIER_BEGIN,            trace_point_type_t, barrier_begin, 12) \
    X(BARRIER_END,              trace_point_type_t, barrier_end, 13) \
    X(LOCK_BEGIN,               trace_point_type_t, lock_begin, 14) \
    X(LOCK_END,                 trace_point_type_t, lock_end, 15) \
    X(SIGNAL,                   trace_point_type_t, signal, 16) \
    X(TRANSFER_BEGIN,           trace_point_type_t, transfer_begin, 18) \
    X(TRANSFER_END,             trace_point_type_t, transfer_end, 19) \
    X(THREAD_BEGIN,             trace_point_type_t, thread_begin, 20) \
    X(THREAD_END,               trace_point_type_t, thread_end, 21) \
    X(WAIT_BEGIN,               trace_point_type_t, wait_begin, 22) \
    X(WAIT_END,                 trace_point_type_t, wait_end, 23) \
    X(FUNCTION_BEGIN,           trace_point_type_t, function_begin, 24) \
    X(FUNCTION_END,             trace_point_type_t, function_end, 25) \
    X(METADATA,                 trace_point_type_t, metadata, 26) \
    X(FUNCTION_WITH_ARGS_BEGIN, trace_point_type_t, function_with_args_begin, 28) \
    X(FUNCTION_WITH_ARGS_END,   trace_point_type_t, function_with_args_end, 29) \
    X(MEM_ALLOC_BEGIN,          trace_point_type_t, mem_alloc_begin, 32) \
    X(MEM_ALLOC_END,            trace_point_type_t, mem_alloc_end, 33) \
    X(MEM_RELEASE_BEGIN,        trace_point_type_t, mem_release_begin, 34) \
    X(MEM_RELEASE_END,          trace_point_type_t, mem_release_end, 35) \
    X(BUFFER_CONSTRUCT,         trace_point_type_t, offload_alloc_memory_object_construct, 36) \
    X(BUFFER_DESTRUCT,          trace_point_type_t, offload_alloc_memory_object_destruct, 37) \
    X(BUFFER_ASSOCIATE,         trace_point_type_t, offload_alloc_memory_object_associate, 38) \
    X(BUFFER_RELEASE,           trace_point_type_t, offload_alloc_memory_object_release, 39) \
    X(ACCESSOR,                 trace_point_type_t, offload_alloc_accessor, 40) \
    X(QUEUE_CREATE,             trace_point_type_t, queue_create, 42) \
    X(QUEUE_DESTROY,            trace_point_type_t, queue_destroy, 43) \
    X(DIAGNOSTICS,              trace_point_type_t, diagnostics, 126) \
    X(USER_DEFINED,             trace_point_type_t, user_defined, 128) \
    X(EVENT_GRAPH,              trace_event_type_t, graph, 1) \
    X(EVENT_ALGORITHM,          trace_event_type_t, algorithm, 2) \
    X(EVENT_USER_DEFINED,       trace_event_type_t, user_defined, 128) \
    X(ACTIVE,                   trace_activity_type_t, active, 1) \
    X(VALUE_BINARY,             metadata_type_t, binary, 0) \
    X(VALUE_STRING,             metadata_type_t, string, 1) \
    X(VALUE_SIGNED,             metadata_type_t, signed_integer, 2) \
    X(VALUE_UNSIGNED,           metadata_type_t, unsigned_integer, 3) \
    X(VALUE_FLOATING,           metadata_type_t, floating, 4) \
    X(VALUE_BOOLEAN,            metadata_type_t, boolean, 5) \
    X(HAS_NAME,                 payload_flag_t, NameAvailable, 1) \
    X(HAS_FILE,                 payload_flag_t, SourceFileAvailable, 2) \
    X(HAS_ADDRESS,              payload_flag_t, CodePointerAvailable, 4) \
    X(HAS_LINE,                 payload_flag_t, LineInfoAvailable, 8) \
    X(HAS_COLUMN,               payload_flag_t, ColumnInfoAvailable, 16) \
    X(HAS_STACK_TRACE,          payload_flag_t, StackTraceAvailable, 32) \
    X(IS_REGISTERED,            payload_flag_t, PayloadRegistered, 1 << 15) \
    X(HAS_HASH,                 payload_flag_t, HashAvailable, 1 << 17) \
    X(EVENT_HAS_ID,             trace_event_flag_t, UIDAvailable, 1) \
    X(EVENT_HAS_SOURCE,         trace_event_flag_t, SourceUIDAvailable, 2) \
    X(EVENT_HAS_TARGET,         trace_event_flag_t, TargetUIDAvailable, 4) \
    X(EVENT_HAS_TYPE,           trace_event_flag_t, EventTypeAvailable, 8) \
    X(EVENT_HAS_ACTIVITY,       trace_event_flag_t, ActivityTypeAvailable, 16) \
    X(EVENT_HAS_PAYLOAD,        trace_event_flag_t, PayloadAvailable, 32)
/* clang-format on */

#define XPTI_DEFINE_RESULT(name, value) XPTI_##name = (int32_t)(value),
#define XPTI_DEFINE_CONSTANT(name, enumeration, original, value) XPTI_##name = (value),
enum xpti_result { XPTI_RESULTS(XPTI_DEFINE_RESULT) };
enum { XPTI_CONSTANTS(XPTI_DEFINE_CONSTANT) };

struct xpti_payload {
    const char *name, *stack_trace, *source_file;
    uint32_t line_no, column_no;
    const void *code_ptr_va;
    uint64_t internal; /* the ID */
    uint64_t flags;
    struct {
        uint64_t p1, p2, p3; /* the file's string and the line; those of stack trace and name; the address */
    } uid;
};

/* A node of libstdc++'s unordered_map, from a string's ID to an object's. */
struct xpti_metadata_item {
    struct xpti_metadata_item *next;
    uint32_t key;
    int32_t value;
};

/* That map. Whoever only reads it walks from `first`. */
struct xpti_metadata {
    void **buckets; /* each points at the `next` that leads to its first item */
    size_t bucket_count;
    struct xpti_metadata_item *first;
    size_t count;
    float max_load_factor;
    size_t next_resize;
    void *single_bucket;
};

struct xpti_event {
    uint64_t unique_id, data_id, instance_id;
    uint16_t event_type, activity_type;
    uint32_t unused;
    uint64_t source_id, target_id;
    struct xpti_payload *payload;
    struct xpti_metadata metadata;
    void *global_user_data;
    uint64_t flags; /* absent before oneAPI 2025 */
};

struct xpti_object {
    size_t size;
    const char *data;
    uint8_t type;
};

/* What `user_data` points at, by the type of the notification. */
struct xpti_function_call {
    uint32_t function_id;
    const char *function_name;
    void *args_data, *ret_data, *user_data;
};

struct xpti_buffer {
    uintptr_t user_object_handle, host_object_handle;
    const char *element_type;
    uint32_t element_size, dim;
    size_t range[3];
};

struct xpti_association {
    uintptr_t user_object_handle, mem_object_handle;
};

struct xpti_accessor {
    uintptr_t buffer_handle, accessor_handle;
    uint32_t target, mode;
};

struct xpti_allocation {
    uintptr_t mem_object_handle, alloc_pointer;
    size_t alloc_size, guard_zone_size;
    void *reserved;
};

/* The metadata `enqueue_kernel_data` and `argN`. */
struct xpti_kernel_enqueue {
    size_t global_size[3], local_size[3], offset[3], args_num;
};

struct xpti_kernel_argument {
    int type;
    void *pointer;
    int size, index;
};

/* A C++ object with virtual methods: xpti_tracepoint_t, xpti_trace_event_t, xpti_payload_t or
 * xpti_metadata_t. */
struct xpti_interface {
    const void *methods;
};

typedef void xpti_callback(uint16_t type, struct xpti_event *parent, struct xpti_event *event,
                           uint64_t instance, const void *user_data);
/* A subscriber exports these as xptiTraceInit and xptiTraceFinish. */
typedef void xpti_trace_init(unsigned major, unsigned minor, const char *version, const char *stream);
typedef void xpti_trace_finish(const char *stream);

/* All that a dispatcher must export, as X(result, name, parameters). */
/* clang-format off */
#define XPTI_ENTRY_POINTS(X) \
    X(void, xptiFrameworkInitialize, (void)) \
    X(void, xptiFrameworkFinalize, (void)) \
    X(enum xpti_result, xptiInitialize, (const char *stream, uint32_t major, uint32_t minor, const char *version)) \
    X(void, xptiFinalize, (const char *stream)) \
    X(bool, xptiTraceEnabled, (void)) \
    X(bool, xptiCheckTraceEnabled, (uint8_t stream, uint16_t type)) \
    X(void, xptiForceSetTraceEnabled, (bool enabled)) \
    X(uint8_t, xptiRegisterStream, (const char *name)) \
    X(enum xpti_result, xptiUnregisterStream, (const char *name)) \
    X(enum xpti_result, xptiRegisterCallback, (uint8_t stream, uint16_t type, xpti_callback *callback)) \
    X(enum xpti_result, xptiUnregisterCallback, (uint8_t stream, uint16_t type, xpti_callback *callback)) \
    X(enum xpti_result, xptiNotifySubscribers, (uint8_t stream, uint16_t type, struct xpti_event *parent, \
                                                struct xpti_event *event, uint64_t instance, const void *user_data)) \
    X(uint16_t, xptiRegisterUserDefinedTracePoint, (const char *tool, uint8_t type)) \
    X(uint16_t, xptiRegisterUserDefinedEventType, (const char *tool, uint8_t type)) \
    X(uint32_t, xptiRegisterString, (const char *string, char **copy)) \
    X(const char *, xptiLookupString, (uint32_t id)) \
    X(int32_t, xptiRegisterObject, (const char *data, size_t size, uint8_t type)) \
    X(struct xpti_object, xptiLookupObject, (int32_t id)) \
    X(enum xpti_result, xptiAddMetadata, (struct xpti_event *event, const char *key, int32_t value)) \
    X(struct xpti_metadata *, xptiQueryMetadata, (struct xpti_event *event)) \
    X(struct xpti_event *, xptiMakeEvent, (const char *name, struct xpti_payload *payload, uint16_t type, \
                                           int activity, uint64_t *instance)) \
    X(void, xptiReleaseEvent, (struct xpti_event *event)) \
    X(const struct xpti_event *, xptiFindEvent, (uint64_t id)) \
    X(uint64_t, xptiRegisterPayload, (struct xpti_payload *payload)) \
    X(const struct xpti_payload *, xptiQueryPayload, (struct xpti_event *event)) \
    X(const struct xpti_payload *, xptiQueryPayloadByUID, (uint64_t id)) \
    X(uint64_t, xptiGetUniqueId, (void)) \
    X(uint64_t, xptiGetUniversalId, (void)) \
    X(void, xptiSetUniversalId, (uint64_t id)) \
    X(enum xpti_result, xptiStashTuple, (const char *key, uint64_t value)) \
    X(enum xpti_result, xptiGetStashedTuple, (char **key, uint64_t *value)) \
    X(void, xptiUnstashTuple, (void)) \
    X(struct xpti_interface *, xptiCreateTracepoint, (const char *name, const char *file, uint32_t line, \
                                                      uint32_t column, void *address)) \
    X(enum xpti_result, xptiDeleteTracepoint, (struct xpti_interface *tracepoint)) \
    X(const struct xpti_interface *, xptiLookupEvent, (uint64_t id)) \
    X(const struct xpti_interface *, xptiLookupPayload, (uint64_t id)) \
    X(const struct xpti_interface *, xptiRegisterTracepointScope, (const char *name, const char *file, \
                                                                   uint32_t line, uint32_t column, void *address)) \
    X(const struct xpti_interface *, xptiGetTracepointScopeData, (void)) \
    X(enum xpti_result, xptiSetTracepointScopeData, (struct xpti_interface *tracepoint)) \
    X(void, xptiUnsetTracepointScopeData, (void)) \
    X(uint8_t, xptiGetDefaultStreamID, (void)) \
    X(enum xpti_result, xptiSetDefaultStreamID, (uint8_t stream)) \
    X(uint16_t, xptiGetDefaultEventType, (void)) \
    X(enum xpti_result, xptiSetDefaultEventType, (uint16_t type)) \
    X(uint16_t, xptiGetDefaultTraceType, (void)) \
    X(enum xpti_result, xptiSetDefaultTraceType, (uint16_t type)) \
    X(void, xptiEnableTracepointScopeNotification, (bool enabled)) \
    X(bool, xptiCheckTracepointScopeNotification, (void))
/* clang-format on */
