#include "reader/contexts.h"

struct hidden_context {
    struct text items;
    uint64_t count;
    struct hidden_context *next;
};

struct known_counter {
    struct {
        uint64_t domain, name, type;
    } key;
    struct hidden_context *first, *last; /* yet to be delivered */
    const struct track *track;           /* of the latest value that was shown, or NULL */
    int64_t time;
};

static void deliver(const struct replay *replay, struct known_counter *counter, struct entry entry)
{
    for (; counter->first; counter->first = counter->first->next) {
        entry.event = &(struct event){REC_COUNTER_CONTEXT,
                                      counter->key.domain,
                                      counter->key.name,
                                      .value = counter->first->count,
                                      .variant = counter->key.type,
                                      .data = counter->first->items,
                                      .more = no_text};
        entry.time = counter->time;
        entry.tid = counter->track->tid;
        entry.within = nullptr;
        replay->visitor->entry(replay->visitor->context, &entry, counter->track);
    }
}

void contexts_take(struct replay *replay, const struct entry *entry, const struct track *track, bool shown)
{
    const struct event *event = entry->event;
    bool context = event->type == REC_COUNTER_CONTEXT;
    if (!context && !shown)
        return;
    if (!replay->contexts.item_size)
        replay->contexts = MAP_OF(struct known_counter);
    struct known_counter *counter =
        map_get(&replay->contexts, &(struct known_counter){{event->domain, event->name, event->variant}});
    if (shown) {
        counter->track = track;
        counter->time = entry->time;
    } else {
        struct hidden_context *hidden = pool_get(&replay->scratch, sizeof *hidden);
        *hidden = (struct hidden_context){*pool_intern(&replay->scratch, event->data), event->value};
        *(counter->first ? &counter->last->next : &counter->first) = hidden;
        counter->last = hidden;
    }
    if (counter->track)
        deliver(replay, counter, *entry);
}
