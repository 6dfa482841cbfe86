/* Allocations and releases, as records. The reader pairs them by address, so a block is recorded after the
 * allocator has made it, and its release before the allocator can give the address to another thread. */
#include "base/hash.h"
#include "os/module.h"
#include "os/pages.h"
#include "sources/heap/heap.h"
#include "sources/itt/memory.h"
#include "sources/sampler/nodes.h"
#include "sources/sampler/owners.h"

/* First touches matter most in blocks of this size and more. */
constexpr size_t LARGE_BLOCK = MIB;

/* A process's first allocations are all recorded, so that a small program does not show as none or as a
 * grain. */
enum { FIRST_BLOCKS = 2000 };

thread_local struct heap_thread ittprof_heap_thread;

static int64_t first_blocks_left;
static uint32_t announced_image;

static bool is_on(void)
{
    return LOAD(sampler.running, RELAXED) && sampler.memory != HEAP_OFF;
}

/* The child of a raw fork starts its image without us. */
static void announce(void)
{
    uint32_t image = image_current();
    if (likely(LOAD(announced_image, RELAXED) == image))
        return;
    STORE(announced_image, image, RELAXED);
    emit_unasked(&(struct event){REC_MEMORY, .value = sampler.memory == HEAP_ALL ? 0 : HEAP_GRAIN});
}

/* The fast path of emit_unasked(), which keeps the program's own closed until it makes an ITT call. The
 * fields that are not given make the mask that the reader has a fast path for. */
static ALWAYS_INLINE bool emit_plain(const struct event *event)
{
    const struct thread *thread = thread_known();
    struct lane *lane = thread && !locals.guarded ? thread->fast : nullptr;
    return lane && !((LOAD(lane->busy, RELAXED) | LOAD(*LOAD(emit_gate, RELAXED), RELAXED)) & 1) &&
           lane_append(lane, event, clock_counter(), FORMS_FIXED);
}

/* A `weight` of 0 is the size. Inlined, since each frame of ours is one more to walk. */
static ALWAYS_INLINE void record_block(const void *block, size_t size, uint64_t weight, unsigned flags,
                                       const void *caller)
{
    uint32_t node = path_take_for_block(caller);
    announce();
    node_define(node);
    if (weight || flags ||
        !emit_plain(
            &(const struct event){REC_BLOCK, .address = (uintptr_t)block, .size = size, .value = node}))
        emit_unasked(&(struct event){REC_BLOCK, .address = (uintptr_t)block, .size = size, .value = node,
                                     .variant = flags, .serial = weight});
    if (size >= 4 * LARGE_BLOCK)
        touch_expect();
}

static void record_release(const void *block, size_t size, unsigned flags)
{
    clock_fence(); /* the block may have come from another thread only just now */
    if (flags || !emit_plain(&(const struct event){REC_BLOCK_FREE, .address = (uintptr_t)block}))
        emit_unasked(
            &(struct event){REC_BLOCK_FREE, .address = (uintptr_t)block, .size = size, .variant = flags});
}

/* The bytes from the last sampled one to a random one of the next grain. */
static uint64_t next_gap(struct heap_thread *self)
{
    self->random ^= self->random << 13;
    self->random ^= self->random >> 17;
    self->random ^= self->random << 5;
    uint32_t place = self->random % HEAP_GRAIN, gap = self->after_sample + place;
    self->after_sample = HEAP_GRAIN - place;
    return gap;
}

/* The bytes that a thread allocates are cut into grains, and one of each is picked. So every byte has the
 * same chance, whatever the pattern of sizes, and the thread's total is right to within a grain. */
static uint64_t sampled_weight(size_t size, uint64_t *until_sample)
{
    struct heap_thread *self = &ittprof_heap_thread;
    uint64_t weight = 0;
    if (!self->random && __atomic_sub_fetch(&first_blocks_left, 1, __ATOMIC_RELAXED) >= 0)
        return size;
    if (!self->random) {
        self->random = (uint32_t)hash_bytes(&self, sizeof(void *), clock_counter()) | 1U << 31;
        *until_sample = next_gap(self);
    }
    if (size >= HEAP_CERTAIN)
        return size;
    for (; *until_sample < size; *until_sample += next_gap(self))
        weight += HEAP_GRAIN;
    *until_sample -= size;
    return weight;
}

static uint64_t allocated(const void *block, size_t size, uint64_t until_sample, const void *caller)
{
    KEEP_ERRNO;
    if (!is_on())
        sampler_start();
    if (!is_on())
        return until_sample;
    if (sampler.memory == HEAP_ALL) {
        if (samples_are_wanted())
            record_block(block, size, 0, 0, caller);
        return 0;
    }
    uint64_t weight = sampled_weight(size, &until_sample);
    if (weight && samples_are_wanted() && marks_add(block, size >= LARGE_BLOCK))
        record_block(block, size, weight == size ? 0 : weight, 0, caller);
    return until_sample;
}

static bool releasing(const void *block, unsigned flags)
{
    bool is_large = false;
    if (!is_on() || (sampler.memory == HEAP_SAMPLED && !marks_remove(block, &is_large)))
        return false;
    if (is_large)
        touch_flush_all();
    record_release(block, 0, flags);
    return true;
}

static void kept(const void *block)
{
    KEEP_ERRNO;
    if (sampler.memory == HEAP_ALL || marks_add(block, true))
        emit_unasked(&(struct event){REC_BLOCK, .variant = BLOCK_KEPT});
}

static const void *module_at(const void *address)
{
    struct module module;
    return module_find(address, &module) ? module.start : nullptr;
}

static bool counts_pages(const void *caller, const void *allocator)
{
    if (locals.guarded || pages_call_is_ours() || module_at(caller) == module_at(allocator))
        return false;
    sampler_start();
    return is_on();
}

static void mapped(const void *start, size_t size, unsigned flags, const void *caller)
{
    KEEP_ERRNO;
    if (flags & BLOCK_KEPT)
        emit_unasked(&(struct event){REC_BLOCK, .variant = BLOCK_KEPT});
    else if (samples_are_wanted())
        record_block(start, round_up(size, page_size()), 0, BLOCK_MAPPED | flags, caller);
}

static void unmapping(const void *start, size_t size, unsigned flags)
{
    touch_flush_all();
    record_release(start, round_up(size, page_size()), BLOCK_MAPPED | flags);
}

static void bypassed(void)
{
    static bool said;
    sampler_start();
    if (is_on())
        sampler_problem(
            &said,
            "a program has its own malloc linked in, so its memory shows only as the mappings that "
            "this allocator made",
            0);
}

const struct heap_hooks ittprof_heap_hooks = {allocated, releasing, kept,     counts_pages,
                                              mapped,    unmapping, bypassed, sampler_has_started};

/* ITT's calls are recorded one by one anyway, so they are never sampled. */
static void observe_custom(const void *released, const void *block, size_t size, const void *caller)
{
    KEEP_ERRNO;
    if (released && is_on())
        record_release(released, 0, BLOCK_CUSTOM);
    if (block && is_on() && samples_are_wanted())
        record_block(block, size, 0, BLOCK_CUSTOM, caller);
}

void heap_open(void)
{
    STORE(ittprof_heap_marks.all, sampler.memory == HEAP_ALL, RELAXED);
    STORE(itt_heap_observer, observe_custom, RELAXED);
    /* A forked child picks other bytes than its siblings. */
    ittprof_heap_thread.random = ittprof_heap_thread.after_sample = 0;
    if (!heap_is_inside(ittprof_heap_thread.until_sample))
        ittprof_heap_thread.until_sample = 0;
    STORE(first_blocks_left, FIRST_BLOCKS, RELAXED);
    announce();
    touch_open();
}
