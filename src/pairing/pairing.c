#include "pairing/pairing.h"

#include "base/hash.h"
#include "base/memory.h"

struct span_key {
    uint64_t kind;
    const void *scope; /* the thread or domain within which the id counts, or NULL */
    struct id id;
};

struct open_span {
    struct span span;
    struct span_key key;
    struct open_span *next, **place; /* in its bucket, where the newest comes first */
    struct link link;
    struct list *list;
    uint8_t opened_by; /* a record type */
};

struct sync_object {
    uint64_t key;
    const struct text *type, *name;
    bool barrier; /* passed, never held */
};

struct counter_state {
    struct {
        uint64_t domain, name, type;
    } key;
    uint64_t serial, value;
};

void pairing_start(struct pairing *pairing)
{
    pairing->objects = MAP_OF(struct sync_object);
    pairing->counters = MAP_OF(struct counter_state);
}

static struct open_span **bucket_of(const struct pairing *pairing, const struct span_key *key)
{
    /* Kinds are small, and scopes are aligned. Most ids, such as addresses, have only one word. */
    uint64_t words[] = {(uintptr_t)key->scope + key->kind, key->id.d1, key->id.d2, key->id.d3};
    uint64_t hash = key->id.d2 | key->id.d3 ? hash_words(words, COUNT_OF(words)) : hash_words(words, 2);
    return &pairing->buckets[hash & (pairing->capacity - 1)];
}

static void chain(struct open_span **bucket, struct open_span *open)
{
    open->place = bucket;
    open->next = *bucket;
    if (open->next)
        open->next->place = &open->next;
    *bucket = open;
}

static bool make_room(struct pairing *pairing)
{
    if (pairing->count < pairing->capacity)
        return true;
    struct open_span **old = pairing->buckets;
    size_t old_capacity = pairing->capacity, capacity = MAX(2 * old_capacity, 64);
    struct open_span **buckets = memory_get(capacity * sizeof(void *));
    if (!buckets)
        return false;
    pairing->buckets = buckets;
    pairing->capacity = capacity;
    for (size_t i = 0; i < old_capacity; i++) {
        /* Reversed once and then again by chaining, the order stays. */
        struct open_span *reversed = nullptr;
        for (struct open_span *open = old[i], *next; open; open = next) {
            next = open->next;
            open->next = reversed;
            reversed = open;
        }
        for (struct open_span *open = reversed, *next; open; open = next) {
            next = open->next;
            chain(bucket_of(pairing, &open->key), open);
        }
    }
    if (old)
        memory_put(old, old_capacity * sizeof(void *));
    return true;
}

/* The newest with that key, preferring one of this thread among the first few. */
static struct open_span *find(const struct pairing *pairing, const struct span_key *key, uint32_t tid)
{
    enum { MOST_OTHERS = 1024 };
    struct open_span *newest = nullptr;
    int others = 0;
    for (struct open_span *open = pairing->count ? *bucket_of(pairing, key) : nullptr;
         open && others < MOST_OTHERS; open = open->next) {
        if (memcmp(&open->key, key, sizeof *key) != 0)
            continue;
        if (open->span.tid == tid)
            return open;
        newest = others++ ? newest : open;
    }
    return newest;
}

static struct span *take(struct pairing *pairing, struct open_span *open, int64_t time)
{
    if (!open)
        return nullptr;
    *open->place = open->next;
    if (open->next)
        open->next->place = open->place;
    list_remove(open->list, &open->link);
    pairing->count--;
    open->span.end = MAX(time, open->span.begin);
    return &open->span;
}

void pairing_release(struct span *span)
{
    attributes_free(&span->attributes);
    memory_put(span, sizeof(struct open_span));
}

uint64_t pairing_object(const struct span *span)
{
    return ((const struct open_span *)span)->key.id.d1;
}

bool pairing_has_loose(const struct pairing_thread *thread, int64_t time)
{
    LIST_EACH (link, &thread->loose)
        if (CONTAINER_OF(link, struct open_span, link)->span.begin <= time)
            return true;
    return false;
}

static void retire(struct pairing *pairing, struct span *span)
{
    if (pairing->retire)
        pairing->retire(pairing->context, span);
    pairing_release(span);
}

/* An event without an end is a point in time, and an acquisition without a release was a signal, not a hold.
 * A wait is unfinished only if its thread has not been `active` since. */
static void abandon(struct pairing *pairing, struct link *link, int64_t time, bool active)
{
    struct span *span = take(pairing, CONTAINER_OF(link, struct open_span, link), time);
    span->unfinished = span->kind != KIND_EVENT;
    if (span->kind == KIND_EVENT)
        span->end = span->begin;
    if (span->kind == KIND_HOLD || (span->kind == KIND_WAIT && active))
        pairing_release(span);
    else
        retire(pairing, span);
}

static struct span *begin(struct pairing *pairing, struct pairing_thread *thread, const struct span_key *key,
                          const struct entry *entry)
{
    enum kind kind = (enum kind)key->kind;
    struct list *list = kind_is_loose(kind) ? &thread->loose : &pairing->firm;
    if (kind_is_loose(kind) && list->count >= LOOSE_LIMIT)
        abandon(pairing, list->first, entry->time, true);
    struct open_span *open = make_room(pairing) ? memory_get(sizeof *open) : nullptr;
    if (!open)
        return nullptr;
    open->span = (struct span){.begin = entry->time,
                               .domain = entry->domain,
                               .name = kind == KIND_FRAME ? entry->domain : entry->name,
                               .pid = entry->pid,
                               .tid = entry->tid,
                               .kind = (uint8_t)kind,
                               .has_ids = true,
                               .id = entry->event->id,
                               .parent = entry->event->other,
                               .serial = ++pairing->serials,
                               .tracepoint = entry->tracepoint};
    open->key = *key;
    open->list = list;
    open->opened_by = entry->event->type;
    chain(bucket_of(pairing, key), open);
    list_append(list, &open->link);
    pairing->count++;
    return &open->span;
}

static void feed_keyed(struct pairing *pairing, struct pairing_thread *thread, struct entry *entry)
{
    const struct record_info *info = event_info(entry->event);
    struct span_key key = {info->kind, nullptr, entry->event->id};
    if (info->flags & IS_ANY_THREAD)
        thread = &pairing->any_thread;
    if (info->kind == KIND_FRAME) {
        key.scope = entry->domain;
    } else if (id_is_null(key.id)) {
        key.scope = thread;
        key.id.d1 = (uintptr_t)(info->kind == KIND_EVENT ? entry->name : entry->domain);
    }

    struct open_span *open = find(pairing, &key, entry->tid);
    if (info->action == DO_CLOSE) {
        entry->closed = take(pairing, open, entry->time);
        pairing->stray_ends += !open && !pairing->saw_pause;
        return;
    }
    /* The API ignores a frame or region that is open already. TBB's nameless regions share an id and all
     * count. */
    bool single = info->kind == KIND_FRAME || (info->kind == KIND_REGION && !key.scope && entry->event->name);
    if (!open || !single)
        entry->opened = begin(pairing, thread, &key, entry);
}

struct span *pairing_find(const struct pairing *pairing, const struct entry *entry)
{
    for (enum kind kind = KIND_OVERLAPPED; kind <= KIND_FRAME; kind++) {
        struct span_key key = {kind, kind == KIND_FRAME ? entry->domain : nullptr, entry->event->id};
        struct open_span *open = find(pairing, &key, entry->tid);
        if (open)
            return &open->span;
    }
    return nullptr;
}

static const struct text *lasting(const struct pairing *pairing, struct text text)
{
    const struct text *copy = text.length ? pairing->intern(pairing->context, text) : nullptr;
    return copy ? copy : &no_text;
}

static void name_object(struct pairing *pairing, const struct entry *entry)
{
    const struct event *event = entry->event;
    struct sync_object *object = map_get(&pairing->objects, &event->address);
    if (!object)
        return;
    if (!object->type || event->type != REC_SYNC_RENAME) {
        object->type = lasting(pairing, event->more);
        object->barrier = event->variant == SYNC_BARRIER;
    }
    object->name = event->name ? entry->name : lasting(pairing, event->data);
}

static void feed_sync(struct pairing *pairing, struct pairing_thread *thread, struct entry *entry)
{
    enum action action = event_info(entry->event)->action;
    if (action == DO_SYNC_NAME)
        name_object(pairing, entry);
    struct sync_object *object = map_find(&pairing->objects, &entry->event->address);
    if (object) {
        entry->domain = object->type;
        entry->name = object->name;
    }
    if (action == DO_SYNC_DESTROY && object)
        map_remove(&pairing->objects, object);
    if (action == DO_SYNC_NAME || action == DO_SYNC_DESTROY)
        return;

    struct span_key key = {
        action == DO_RELEASE ? KIND_HOLD : KIND_WAIT, thread, {.d1 = entry->event->address}};
    struct open_span *open = find(pairing, &key, entry->tid);
    /* Prepares in a row are one wait. One that the thread has moved on from was never a wait. */
    if (action == DO_PREPARE && open && thread->last_object != key.id.d1) {
        pairing_release(take(pairing, open, entry->time));
        open = nullptr;
    }
    thread->last_object = key.id.d1;
    thread->last_sync = entry->time;
    if (action != DO_PREPARE)
        entry->closed = take(pairing, open, entry->time);
    else if (!open)
        entry->opened = begin(pairing, thread, &key, entry);
    if (action != DO_ACQUIRE || (object && object->barrier))
        return;
    /* libomp reports one acquisition through two generations of the API. The same call twice is recursion. */
    key.kind = KIND_HOLD;
    open = find(pairing, &key, entry->tid);
    if (!open || open->opened_by == entry->event->type)
        entry->opened = begin(pairing, thread, &key, entry);
}

static bool is_waiting_on(const struct pairing_thread *thread, const struct open_span *open)
{
    return open->span.kind == KIND_WAIT && open->key.id.d1 == thread->last_object;
}

/* Sync calls are not recorded in a pause, so the thread's first call in it is the last that we know. */
static void feed_pause(struct pairing *pairing, struct pairing_thread *thread, int64_t time)
{
    pairing->saw_pause = true;
    LIST_EACH (link, &thread->loose) {
        struct open_span *open = CONTAINER_OF(link, struct open_span, link);
        if (is_waiting_on(thread, open))
            retire(pairing, take(pairing, open, time));
        else if (open->span.kind != KIND_EVENT)
            abandon(pairing, link, time, true);
    }
}

static void feed_counter(struct pairing *pairing, struct entry *entry)
{
    const struct event *event = entry->event;
    uint64_t key[] = {event->domain, event->name, event->variant};
    struct counter_state *state = map_get(&pairing->counters, key);
    if (state && event->serial >= state->serial) {
        state->serial = event->serial;
        state->value = event->value;
    }
    entry->latest = state ? state->value : event->value;
}

void pairing_feed(struct pairing *pairing, struct pairing_thread *thread, struct entry *entry)
{
    switch (event_info(entry->event)->action) {
    case DO_OPEN:
    case DO_CLOSE:
        feed_keyed(pairing, thread, entry);
        break;
    case DO_SYNC_NAME:
    case DO_SYNC_DESTROY:
    case DO_PREPARE:
    case DO_CANCEL:
    case DO_ACQUIRE:
    case DO_RELEASE:
        feed_sync(pairing, thread, entry);
        break;
    case DO_PAUSE_SEEN:
        feed_pause(pairing, thread, entry->time);
        break;
    case DO_COUNTER:
        feed_counter(pairing, entry);
        break;
    default:
        break;
    }
}

void pairing_end_thread(struct pairing *pairing, struct pairing_thread *thread, int64_t last_call,
                        int64_t time)
{
    LIST_EACH (link, &thread->loose) {
        const struct open_span *open = CONTAINER_OF(link, struct open_span, link);
        abandon(pairing, link, time, open->key.id.d1 != thread->last_object || last_call > thread->last_sync);
    }
}

void pairing_end(struct pairing *pairing, int64_t time)
{
    pairing_end_thread(pairing, &pairing->any_thread, time, time);
    LIST_EACH (link, &pairing->firm)
        abandon(pairing, link, time, false);
    if (pairing->buckets)
        memory_put(pairing->buckets, pairing->capacity * sizeof(void *));
    map_clear(&pairing->objects);
    map_clear(&pairing->counters);
}
