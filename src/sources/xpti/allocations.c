/* The bytes that are allocated, as a counter. A release does not say its size, so sizes are kept. */
#include "base/map.h"
#include "sources/xpti/xpti.h"

struct allocation {
    struct {
        uint64_t domain, handle, pointer;
    } key;
    uint64_t size;
};

struct total {
    uint64_t key; /* a domain */
    uint64_t bytes;
};

/* Under the guard. A forked child has lost the maps' memory, and counts from zero. */
static struct map allocations, totals;
static uint32_t image;
static uint64_t changes;

/* Returns the new total, or NULL if nothing has changed. */
static const struct total *change(const struct allocation *given, bool allocated)
{
    if (image != *image_number) {
        image = *image_number;
        allocations = MAP_OF(struct allocation);
        totals = MAP_OF(struct total);
    }
    struct total *total = map_get(&totals, &given->key.domain);
    struct allocation *known = allocated ? map_get(&allocations, given) : map_find(&allocations, given);
    if (!total || !known)
        return nullptr;
    total->bytes += (allocated ? given->size : 0) - known->size;
    known->size = given->size;
    if (!allocated)
        map_remove(&allocations, known);
    return total;
}

/* SYCL describes a buffer's memory in the user data, and USM in the metadata of an event. */
void allocations_take(const struct listener *listener, const struct notification *notification)
{
    const struct xpti_allocation *data = notification->event ? nullptr : notification->user_data;
    uint32_t domain = notification->stream->domain, name = intern_string("allocated bytes");
    struct allocation given = {{domain, 0, items_number(listener, "memory_ptr")},
                               items_number(listener, "memory_size")};
    if (data)
        given = (struct allocation){{domain, data->mem_object_handle, data->alloc_pointer}, data->alloc_size};
    struct guard guard;
    if (!(given.key.handle | given.key.pointer) || !guard_enter(&guard))
        return;
    const struct total *total = change(&given, notification->type == XPTI_MEM_ALLOC_END);
    struct event event = {REC_XPTI_MEMORY,      .domain = domain,
                          .name = name,         .value = total ? total->bytes : 0,
                          .variant = VALUE_U64, .serial = ++changes};
    guard_leave(&guard);
    if (total)
        emit(&event);
}
