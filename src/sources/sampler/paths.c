/* From a thread's stack to a node. */
#include "base/hash.h"
#include "os/signals.h"
#include "sources/sampler/nodes.h"
#include "sources/sampler/owners.h"
#include "sources/sampler/sampler.h"

enum { RED_ZONE = 128, UNWINDER_FRAMES = 512 /* the stack that a walk uses below its caller */ };

/* A stack is surely mapped only from its pointer up, and coroutines and handlers run on other stacks. */
static struct unwind_stack readable_stack(const struct sampled *self, uintptr_t pointer)
{
    if (!self)
        return (struct unwind_stack){};
    if (pointer < self->stack.low + RED_ZONE || pointer >= self->stack.high)
        return (struct unwind_stack){self->stack.low, self->stack.high, .is_left = true};
    return (struct unwind_stack){pointer - RED_ZONE, self->stack.high};
}

static NOINLINE size_t unwind_call(const struct sampled *self, struct unwind_cache *cache, uintptr_t *frames,
                                   bool *whole)
{
    return unwind_here(cache, readable_stack(self, (uintptr_t)__builtin_frame_address(0) - UNWINDER_FRAMES),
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

/* Saves following the path through the tree. A word holds 39 bits of a hash and a node, and its place
 * stands for 14 bits more. The release passes the node on to whoever finds it. */
static uint32_t insert_recurring(const ittprof_path *path)
{
    static uint64_t recent[1 << 14];
    /* Up to this length, the hash needs no costly setting up. */
    enum { PIECE = 16 };
    uint64_t hash = 0, seed = owners_age() * 2 + path->parent;
    for (size_t at = 0; at < path->count; at += PIECE)
        hash = hash * 0x9e3779b97f4a7c15U +
               hash_bytes(path->frames + at, MIN(path->count - at, PIECE) * sizeof *path->frames, seed);
    uint64_t *place = &recent[hash % COUNT_OF(recent)], word = LOAD(*place, ACQUIRE);
    if (word >> NODE_BITS != hash >> NODE_BITS) {
        word =
            hash >> NODE_BITS << NODE_BITS | node_insert((uint32_t)path->parent, path->frames, path->count);
        STORE(*place, word, RELEASE);
    }
    return word & ((1U << NODE_BITS) - 1);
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
        count = unwind_call(self, cache, frames, &whole);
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
    return request->recurs ? insert_recurring(&path)
                           : node_insert((uint32_t)path.parent, path.frames, path.count);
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
    return self ? path_take(self, &self->cache, &self->tick, request) : 0;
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

uint32_t path_take_for_block(const void *caller)
{
    const struct path_request request = {.caller = caller, .recurs = true};
    uint32_t node = sampled_self ? path_take_for_call(&request) : path_take_for_tick(nullptr, &request);
    node = node ? node : node_insert(NODE_PARTIAL, &(uintptr_t){(uintptr_t)caller - 1}, 1);
    return node ? node : NODE_UNSAMPLED;
}
