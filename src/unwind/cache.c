/* A thread's rules, and the modules that they came from.
 *
 * libc unloads some modules without calling dlclose, so nobody can be relied on to say so. Each walk asks
 * the loader once about every unloadable module that it meets. Another file of exactly the same shape passes
 * that test, and is caught by its mark: at once where that is free to read, and otherwise when a walk goes
 * wrong. */
#include "unwind/loaded.h"
#include "unwind/walk.h"

/* Relaxed: a thread that runs a new module's code is already ordered after the unloading of the old one. */
static uint64_t generation;

void unwind_forget(void)
{
    __atomic_fetch_add(&generation, 1, __ATOMIC_RELAXED);
}

static COLD void empty(struct walk *walk)
{
    struct unwind_cache *cache = walk->cache;
    /* Leaves the pages of an unused cache untouched. */
    if (cache->module_count) {
        memset(cache->rules, 0, sizeof cache->rules);
        memset(cache->recent, 0, sizeof cache->recent);
    }
    cache->module_count = cache->lasting = walk->checked = 0;
}

struct walk *cache_open(struct unwind_cache *cache, const void *user)
{
    for (unsigned level = 0; level < UNWIND_WALKS; level++) {
        /* A claim made from this very place on the stack was abandoned by a longjmp. */
        const void *earlier = LOAD(cache->users[level], RELAXED);
        if (earlier && earlier != user)
            continue;
        STORE(cache->users[level], user, RELAXED);
        SIGNAL_FENCE(); /* a handler sees the claim before anything half written */
        struct walk *walk = (struct walk *)(void *)cache->walks[level];
        walk->claim = &cache->users[level];
        walk->cache = level == 0 ? cache : nullptr;
        uint64_t now = LOAD(generation, RELAXED);
        if (walk->cache && (earlier || cache->generation != now)) {
            empty(walk);
            cache->generation = now;
        }
        walk->checked = cache->lasting;
        return walk;
    }
    return nullptr;
}

void cache_close(struct walk *walk)
{
    SIGNAL_FENCE(); /* and everything complete before the release */
    STORE(*walk->claim, nullptr, RELAXED);
}

/* Empties the cache if the module is gone. */
static bool check(struct walk *walk, size_t number)
{
    if (walk->checked >> number & 1)
        return true;
    const struct unwind_module *module = &walk->cache->modules[number];
    if (!loaded_is_in_place(module) ||
        (loaded_is_held(module, walk->running) && !loaded_is_same_file(module, walk->running))) {
        empty(walk);
        return false;
    }
    walk->checked |= (uint64_t)1 << number;
    return true;
}

bool cache_drop_if_stale(struct walk *walk)
{
    if (!walk->cache)
        return false;
    for (uint64_t used = walk->checked & ~walk->cache->lasting; used; used &= used - 1) {
        if (!loaded_is_same_file(&walk->cache->modules[__builtin_ctzll(used)], walk->running)) {
            empty(walk);
            return true;
        }
    }
    return false;
}

const struct unwind_module *cache_module(struct walk *walk, uintptr_t address)
{
    struct unwind_cache *cache = walk->cache;
    for (size_t number = 0; cache && number < cache->module_count; number++)
        if (range_holds(cache->modules[number].mapping, address, 1) && check(walk, number))
            return &cache->modules[number];
    if (!loaded_describe(address, walk->running, &walk->spare))
        return nullptr;
    if (!cache)
        return &walk->spare;
    if (cache->module_count == UNWIND_MODULES)
        empty(walk);
    size_t number = cache->module_count++;
    cache->modules[number] = walk->spare;
    cache->lasting |= (uint64_t)walk->spare.lasting << number;
    walk->checked |= (uint64_t)1 << number;
    return &cache->modules[number];
}

/* An interrupted address seldom comes again, so it takes the last way and leaves the others to calls. */
static void insert(struct unwind_cache *cache, struct unwind_rule rule, bool exact)
{
    unsigned way = UNWIND_WAYS - 1;
    for (; way > 0 && !exact; way--)
        *cache_place(cache, way, rule.address) = *cache_place(cache, way - 1, rule.address);
    *cache_place(cache, way, rule.address) = rule;
}

struct unwind_rule cache_rule(struct walk *walk, const struct frame *frame)
{
    /* An empty way has address 0. */
    const struct unwind_rule *found = walk->cache ? cache_find(walk->cache, frame->address) : nullptr;
    if (found && found->address && check(walk, found->module))
        return *found;
    const struct unwind_module *module = cache_module(walk, frame->address);
    /* A new file's rule must not be filed under the old file's mark. */
    if (module && walk->cache && !module->lasting && !loaded_is_same_file(module, walk->running)) {
        empty(walk);
        module = cache_module(walk, frame->address);
    }
    walk->table.failed = false;
    struct unwind_rule rule = rule_make(walk, module, frame);
    if (module && walk->cache && !walk->table.failed) {
        rule.address = frame->address;
        rule.module = (uint8_t)(module - walk->cache->modules);
        insert(walk->cache, rule, frame->exact);
    }
    return rule;
}
