// Compiles only if our declarations agree with Intel's headers.
#include <xpti/xpti_trace_framework.hpp>

#include "format/xpti_abi.h"

#define RESULT(name, value) static_assert(XPTI_##name == int32_t(xpti::result_t::XPTI_RESULT_##name));
XPTI_RESULTS(RESULT)
#define CONSTANT(name, enumeration, original, value) \
    static_assert(XPTI_##name == int(xpti::enumeration::original));
XPTI_CONSTANTS(CONSTANT)
static_assert(XPTI_INVALID_ID == xpti::invalid_id<>);
static_assert(std::string_view(XPTI_UNKNOWN_NAME) == xpti::g_unknown_function);
static_assert(std::string_view(XPTI_UNKNOWN_FILE) == xpti::g_unknown_file);

#define AT(member, original)                                              \
    static_assert(offsetof(Ours, member) == offsetof(Theirs, original) && \
                  sizeof(Ours::member) == sizeof(Theirs::original));
#define SAME(member) AT(member, member)
#define LAYOUT(ours, theirs, members)                  \
    namespace ours##_layout                            \
    {                                                  \
        using Ours = ours;                             \
        using Theirs = xpti::theirs;                   \
        static_assert(sizeof(Ours) == sizeof(Theirs)); \
        members                                        \
    }

// NOLINTBEGIN(bugprone-sizeof-container): the size of the map itself is what is compared
// clang-format off
LAYOUT(xpti_payload, payload_t,
       SAME(name) SAME(stack_trace) SAME(source_file) SAME(line_no) SAME(column_no) SAME(code_ptr_va)
       SAME(internal) SAME(flags) SAME(uid.p1) SAME(uid.p2) SAME(uid.p3))
LAYOUT(xpti_event, trace_event_data_t,
       SAME(unique_id) SAME(data_id) SAME(instance_id) SAME(event_type) SAME(activity_type) SAME(unused)
       SAME(source_id) SAME(target_id) AT(payload, reserved.payload) AT(metadata, reserved.metadata)
       SAME(global_user_data) SAME(flags))
LAYOUT(xpti_object, object_data_t, SAME(size) SAME(data) SAME(type))
LAYOUT(xpti_function_call, function_with_args_t,
       SAME(function_id) SAME(function_name) SAME(args_data) SAME(ret_data) SAME(user_data))
LAYOUT(xpti_buffer, offload_buffer_data_t,
       SAME(user_object_handle) SAME(host_object_handle) SAME(element_type) SAME(element_size) SAME(dim)
       SAME(range))
LAYOUT(xpti_association, offload_association_data_t, SAME(user_object_handle) SAME(mem_object_handle))
LAYOUT(xpti_accessor, offload_accessor_data_t, SAME(buffer_handle) SAME(accessor_handle) SAME(target) SAME(mode))
LAYOUT(xpti_allocation, mem_alloc_data_t,
       SAME(mem_object_handle) SAME(alloc_pointer) SAME(alloc_size) SAME(guard_zone_size) SAME(reserved))
LAYOUT(xpti_kernel_enqueue, offload_kernel_enqueue_data_t,
       SAME(global_size) SAME(local_size) SAME(offset) SAME(args_num))
LAYOUT(xpti_kernel_argument, offload_kernel_arg_data_t, SAME(type) SAME(pointer) SAME(size) SAME(index))
// clang-format on
// NOLINTEND(bugprone-sizeof-container)

// What a call passes: nothing, an address, or a value of some size.
template <typename T> constexpr int passed()
{
    if constexpr (std::is_void_v<T>)
        return 0;
    else
        return std::is_pointer_v<T> || std::is_reference_v<T> ? -1 : int(sizeof(T));
}

template <typename R, typename... A, typename S, typename... B> constexpr bool alike(R (*)(A...), S (*)(B...))
{
    return passed<R>() == passed<S>() && ((passed<A>() == passed<B>()) && ...);
}

#define ENTRY_POINT(result, name, parameters) \
    static_assert(alike(static_cast<result(*) parameters>(nullptr), name));
XPTI_ENTRY_POINTS(ENTRY_POINT)
#define ONE_MORE(result, name, parameters) +1
static_assert(0 XPTI_ENTRY_POINTS(ONE_MORE) == 48);
static_assert(alike(static_cast<xpti_callback *>(nullptr), xpti::tracepoint_callback_api_t()));
static_assert(alike(static_cast<xpti_trace_init *>(nullptr), xpti::plugin_init_t()));
static_assert(alike(static_cast<xpti_trace_finish *>(nullptr), xpti::plugin_fini_t()));

int main()
{
}
