/* All items form one list, in which those of a bucket stand together. A bucket points at the link before its
 * first item. A key's bucket is its remainder. Whatever C++ may come to free comes from malloc: buckets, and
 * the items of an event that is no visit. */
#include "dispatcher/metadata.h"

#include <stdlib.h>

#include "dispatcher/blobs.h"
#include "dispatcher/events.h"
#include "dispatcher/exports.h"

static_assert(sizeof(struct xpti_metadata_item) >= sizeof(struct spare), "a free item holds a spare");

/* NOLINTNEXTLINE(bugprone-reserved-identifier): a program that was built with LeakSanitizer has it. */
__attribute__((weak)) void __lsan_ignore_object(const void *memory);

/* A leak checker does not look into the arenas, and would find nothing that points at this. */
static void *from_malloc(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (memory && __lsan_ignore_object)
        __lsan_ignore_object(memory);
    return memory;
}

static size_t bucket_of(const struct xpti_metadata *map, uint32_t key)
{
    return likely(map->bucket_count == 1) ? 0 : key % map->bucket_count;
}

static struct xpti_metadata_item *find_item(const struct xpti_metadata *map, uint32_t key)
{
    size_t bucket = bucket_of(map, key);
    struct xpti_metadata_item **link = map->buckets[bucket];
    for (struct xpti_metadata_item *item = link ? *link : nullptr;
         item && bucket_of(map, item->key) == bucket; item = item->next)
        if (item->key == key)
            return item;
    return nullptr;
}

static void link_item(struct xpti_metadata *map, struct xpti_metadata_item *item)
{
    void **bucket = &map->buckets[bucket_of(map, item->key)];
    if (!*bucket) {
        if (map->first)
            map->buckets[bucket_of(map, map->first->key)] = &item->next;
        *bucket = &map->first;
    }
    struct xpti_metadata_item **link = *bucket;
    item->next = *link;
    STORE(*link, item, RELEASE); /* for a subscriber that walks the list on another thread */
}

static void free_buckets(struct xpti_metadata *map)
{
    if (map->buckets != &map->single_bucket)
        free(map->buckets);
}

/* Without memory the buckets just get longer. */
static COLD void add_buckets(struct xpti_metadata *map)
{
    size_t count = map->count | 1; /* odd, since the IDs of strings often go up in even steps */
    void **buckets = from_malloc(count, sizeof *buckets);
    if (!buckets)
        return;
    free_buckets(map);
    struct xpti_metadata_item *item = map->first;
    map->buckets = buckets;
    map->bucket_count = count;
    map->next_resize = (size_t)((float)count * map->max_load_factor);
    map->first = nullptr;
    for (struct xpti_metadata_item *next; item; item = next) {
        next = item->next;
        link_item(map, item);
    }
}

static struct xpti_metadata_item *new_item(const struct xpti_event *event)
{
    if (!event_is_visit(event))
        return from_malloc(1, sizeof(struct xpti_metadata_item));
    void *item = pool_get(POOL_ITEMS);
    uint32_t place = item ? 0 : arena_get(ARENA_DATA, sizeof(struct xpti_metadata_item));
    return place ? arena_at(ARENA_DATA, place) : item;
}

static enum xpti_result set_item(struct xpti_event *event, uint32_t key, int32_t value)
{
    struct xpti_metadata *map = &event->metadata;
    if (!map->buckets) /* no constructor has run */
        return XPTI_INVALIDARG;
    struct xpti_metadata_item *item = find_item(map, key);
    if (item) {
        STORE(item->value, value, RELEASE); /* publishes the object */
        return XPTI_DUPLICATE;
    }
    if (!(item = new_item(event)))
        return XPTI_FAIL;
    if (map->count >= map->bucket_count * METADATA_LOAD)
        add_buckets(map);
    *item = (struct xpti_metadata_item){.key = key, .value = value};
    link_item(map, item);
    map->count++;
    return XPTI_SUCCESS;
}

void metadata_free(struct xpti_metadata *map)
{
    for (struct xpti_metadata_item *item = map->first, *next; item; item = next) {
        next = item->next;
        pool_put(POOL_ITEMS, (struct spare *)item);
    }
    free_buckets(map);
    metadata_start(map);
}

enum xpti_result xptiAddMetadata(struct xpti_event *event, const char *key, int32_t value)
{
    if (!event || !key || !*key)
        return XPTI_INVALIDARG;
    uint32_t string = string_add_usual(text_of(key));
    if (!string)
        return XPTI_FAIL;
    /* Events of one block share a stripe, so that a thread tends to keep its lock in its own cache. */
    unsigned stripe = (uintptr_t)event / (LARGEST_BLOCK * (size_t)UNIT) % STRIPES;
    lock(stripe);
    enum xpti_result result = set_item(event, string, value);
    unlock(stripe);
    return result;
}

struct xpti_metadata *xptiQueryMetadata(struct xpti_event *event)
{
    return event ? &event->metadata : nullptr;
}
