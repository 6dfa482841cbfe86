/* The new part of a path becomes a run of consecutive nodes, so following or adding a deep path is mostly a
 * walk along an array. Only the head of each run has to be searched for. Heads form binary trees that branch
 * on the bits of a hash, which never need rebuilding and grow by one compare-and-swap. */
#include "sources/sampler/nodes.h"

#include "base/hash.h"
#include "os/pages.h"
#include "recorder/emit.h"
#include "sources/sampler/owners.h"
#include "unwind/unwind.h"

enum { SHELF_SIZE = 1 << 15, SHELVES = (1 << NODE_BITS) / SHELF_SIZE, TREE_BITS = 12, RECORD_NODES = 256 };

struct key {
    uintptr_t address;
    uint32_t parent, owner;
};

struct node {
    struct key key;
    uint32_t branches[2];
    uint32_t image; /* the last process image that recorded it */
    uint32_t known; /* CONTINUES, and in the low bits what node_of_function() has found */
};

/* The next node is its child. */
enum { CONTINUES = 1 << NODE_BITS };

static void *shelves[SHELVES];
static uint32_t trees[1 << TREE_BITS];
static uint64_t next_id = NODE_FIRST_DEFINED;

static struct node *node_at(uint32_t id)
{
    return (struct node *)LOAD(shelves[id / SHELF_SIZE], RELAXED) + id % SHELF_SIZE;
}

static bool continues(uint32_t id)
{
    return LOAD(node_at(id)->known, RELAXED) & CONTINUES;
}

static bool key_equal(struct key a, struct key b)
{
    return a.address == b.address && a.parent == b.parent && a.owner == b.owner;
}

bool shelf_stock(void **shelf, size_t size)
{
    if (LOAD(*shelf, ACQUIRE))
        return true;
    void *none = nullptr, *fresh = pages_get(size);
    if (fresh && !__atomic_compare_exchange_n(shelf, &none, fresh, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        pages_put(fresh, size);
    return fresh;
}

/* Returns the first of `count` new ids. */
static uint32_t reserve(size_t count)
{
    const uint64_t limit = (uint64_t)SHELVES * SHELF_SIZE;
    uint64_t first = count < limit ? __atomic_fetch_add(&next_id, count, __ATOMIC_RELAXED) : limit;
    if (first + count > limit)
        return 0;
    for (size_t shelf = first / SHELF_SIZE; shelf <= (first + count - 1) / SHELF_SIZE; shelf++)
        if (!shelf_stock(&shelves[shelf], SHELF_SIZE * sizeof(struct node)))
            return 0;
    return (uint32_t)first;
}

/* A run of `head` and then `frames`, from the last to the first. */
static uint32_t make_run(struct key head, const uintptr_t *frames, size_t count)
{
    struct owner owner = {};
    uint32_t first = reserve(count + 1);
    if (!first)
        return 0;
    *node_at(first) = (struct node){head, .known = count ? CONTINUES : 0};
    for (uint32_t id = first; count--; id++)
        *node_at(id + 1) = (struct node){{frames[count], id, owner_of(&owner, frames[count])},
                                         .known = count ? CONTINUES : 0};
    return first;
}

/* Finds the child with this key, or else adds it along with the `*count` frames that are to follow, and
 * then returns the last of them and leaves none. */
static uint32_t child_of(struct key key, const uintptr_t *frames, size_t *count)
{
    if (key.parent >= NODE_FIRST_DEFINED && continues(key.parent) &&
        key_equal(node_at(key.parent + 1)->key, key))
        return key.parent + 1;
    uint64_t hash = hash_bytes(&key, sizeof key, 0);
    uint32_t *place = &trees[hash >> (64 - TREE_BITS)], run = 0;
    for (;; hash >>= 1) {
        uint32_t id = LOAD(*place, ACQUIRE);
        if (!id && !run && !(run = make_run(key, frames, *count)))
            return 0;
        /* The release publishes the whole run. One that loses to an equal head stays unused. */
        if (!id && __atomic_compare_exchange_n(place, &id, run, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
            run += (uint32_t)*count;
            *count = 0;
            return run;
        }
        if (key_equal(node_at(id)->key, key))
            return id;
        place = &node_at(id)->branches[hash & 1];
    }
}

uint32_t node_insert(uint32_t parent, const uintptr_t *frames, size_t count)
{
    struct owner owner = {};
    while (parent && count--)
        parent =
            child_of((struct key){frames[count], parent, owner_of(&owner, frames[count])}, frames, &count);
    return parent;
}

uint32_t node_named(uint32_t parent, uint32_t name)
{
    return name ? child_of((struct key){name, parent, OWNER_NAME}, nullptr, &(size_t){0}) : 0;
}

uint32_t node_beside(uint32_t id, uintptr_t address)
{
    return id < NODE_FIRST_DEFINED ? id : node_insert(node_at(id)->key.parent, &address, 1);
}

uint32_t node_of_function(uint32_t id)
{
    if (id < NODE_FIRST_DEFINED || node_at(id)->key.owner == OWNER_NAME)
        return id;
    uint32_t known = LOAD(node_at(id)->known, ACQUIRE), function = known % CONTINUES;
    if (function)
        return function;
    struct key key = node_at(id)->key;
    key.address = unwind_function_start(key.address);
    function = child_of(key, nullptr, &(size_t){0});
    STORE(node_at(id)->known, known | function, RELEASE); /* passes the node on to whoever finds it */
    return function;
}

bool node_exists(uint64_t id)
{
    if (id < NODE_FIRST_DEFINED)
        return id == NODE_ROOT || id == NODE_PARTIAL;
    return id / SHELF_SIZE < SHELVES && LOAD(shelves[id / SHELF_SIZE], ACQUIRE) &&
           node_at((uint32_t)id)->key.parent;
}

static NOINLINE void record_run(uint32_t first, uint32_t last, uint32_t image)
{
    unsigned char data[RECORD_NODES * VARINT_ROOM], *at = data;
    struct key head = node_at(first)->key;
    struct event event = {REC_NODES, .value = first, .serial = head.parent};
    struct owner owner = {};
    uintptr_t before = 0;
    if (head.owner == OWNER_NAME)
        event.name = head.address;
    for (uint32_t id = first; !event.name && id <= last; id++) {
        uintptr_t address = node_at(id)->key.address, step = address - before;
        owner_of(&owner, address); /* a forked child has yet to record the mapping */
        at = varint_put(at, step << 1 ^ -(step >> 63));
        before = address;
    }
    event.data = (struct text){(const char *)data, (size_t)(at - data)};
    clock_fence();
    emit_unasked(&event);
    /* The release puts the record before the samples of whoever finds the node defined. */
    for (uint32_t id = first; id <= last; id++)
        STORE(node_at(id)->image, image, RELEASE);
}

static bool is_defined(uint32_t id, uint32_t image)
{
    return id < NODE_FIRST_DEFINED || LOAD(node_at(id)->image, ACQUIRE) == image;
}

/* Records the missing runs from the outermost on, each found by a walk up from `id`. Many are done by halves,
 * which keeps that to n log n. NOLINTNEXTLINE(misc-no-recursion): at most NODE_BITS deep. */
static void define_missing(uint32_t id, uint32_t image)
{
    while (!is_defined(id, image)) {
        uint32_t first = id, last = id, middle = id, missing = 1;
        for (uint32_t parent; !is_defined(parent = node_at(first)->key.parent, image); first = parent) {
            if (parent + 1 != first || !continues(parent))
                last = parent;
            if (++missing % 2 == 0)
                middle = node_at(middle)->key.parent;
        }
        if (missing > RECORD_NODES)
            define_missing(middle, image);
        else
            record_run(first, last, image);
    }
}

/* Two threads may record one node at once, and then say the same of it. The reader goes by time, so each
 * record must be timed after we have seen that what it names is defined. */
void node_define(uint32_t id)
{
    define_missing(id, image_current());
    clock_fence();
}
