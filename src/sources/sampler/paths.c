/* From a thread's stack to a node. */
#include "os/signals.h"
#include "sources/sampler/nodes.h"
#include "sources/sampler/sampler.h"

enum { RED_ZONE = 128 };

/* A stack is surely mapped only from its pointer up, and coroutines and handlers run on other stacks. */
static struct unwind_stack readable_stack(const struct sampled *self, uintptr_t pointer)
{
    if (pointer < self->stack.low + RED_ZONE || pointer >= self->stack.high)
        return (struct unwind_stack){0};
    return (struct unwind_stack){pointer - RED_ZONE, self->stack.high};
}

static NOINLINE size_t unwind_call(struct sampled *self, uintptr_t *frames, bool *whole)
{
    return unwind_here(&self->cache, readable_stack(self, (uintptr_t)__builtin_frame_address(0) - 512),
                       frames, FRAME_LIMIT, whole);
}

static bool edit(struct sampled *self, struct draft *draft, const struct path_request *request,
                 ittprof_path *path)
{
    struct draft *interrupted = self->editing;
    size_t capacity = path->capacity;
    draft->dropped = false;
    self->editing = draft;
    request->editor(path, request->argument);
    self->editing = interrupted;
    return !draft->dropped && path->count <= capacity && node_exists(path->parent);
}

static uint32_t path_take(struct sampled *self, struct unwind_cache *cache, struct draft *draft,
                          const struct path_request *request)
{
    uintptr_t *frames = draft->frames;
    size_t count, own = 0;
    bool whole;
    if (request->context) {
        count = unwind_context(cache, readable_stack(self, context_stack_pointer(request->context)),
                               request->context, frames, FRAME_LIMIT, &whole);
    } else {
        count = unwind_call(self, frames, &whole);
        while (own < count && frames[own] != (uintptr_t)request->caller - 1)
            own++;
        if (own == count) { /* the walk never left our own frames */
            frames[own = 0] = (uintptr_t)request->caller - 1;
            count = 1;
            whole = false;
        }
    }
    size_t skip = MIN(own + request->skip, count - 1);
    ittprof_path path = {frames + skip, count - skip, FRAME_LIMIT - skip,
                         whole ? MAX(request->root, NODE_ROOT) : NODE_PARTIAL};
    if (request->editor && !edit(self, draft, request, &path))
        return 0;
    return node_insert((uint32_t)path.parent, path.frames, path.count);
}

/* Few threads are in a sample at once, so they share some workspaces. That saves each thread about 40 KiB,
 * and gives a new one a warm cache. */
uint32_t path_take_for_tick(struct sampled *self, const struct path_request *request)
{
    static struct workspace {
        bool taken;
        struct unwind_cache cache;
        struct draft draft;
    } shared[8];
    for (struct workspace *each = shared; each < shared + COUNT_OF(shared); each++) {
        if (__atomic_exchange_n(&each->taken, true, __ATOMIC_ACQUIRE))
            continue;
        uint32_t node = path_take(self, &each->cache, &each->draft, request);
        STORE(each->taken, false, RELEASE);
        return node;
    }
    return path_take(self, &self->cache, &self->tick, request);
}

uint32_t path_take_for_call(const struct path_request *request)
{
    struct sampled *self = sampled_current();
    if (!self || self->calls == CALL_LEVELS)
        return 0;
    unsigned level = self->calls++;
    SIGNAL_FENCE();
    uint32_t node = path_take(self, &self->cache, &self->drafts[level], request);
    SIGNAL_FENCE();
    self->calls = level;
    return node;
}
