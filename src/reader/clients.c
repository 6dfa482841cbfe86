#include "reader/clients.h"

#include "reader/openmp.h"

/* TBB makes a group for each node of a flow graph, and runs the node's body as a task that is its child. */
struct group {
    struct id key;
    const struct text *name;
    struct id node; /* for a body */
};

void clients_start(struct replay *replay)
{
    replay->groups = MAP_OF(struct group);
}

static bool is_flow_graph(const struct entry *entry)
{
    return text_equal(*entry->domain, TEXT("tbb.flow"));
}

static void take_flow_graph(struct replay *replay, const struct entry *entry)
{
    const struct event *event = entry->event;
    enum action action = event_info(event)->action;
    struct group *group = action == DO_METADATA ? map_find(&replay->groups, &event->id) : nullptr;
    if (action == DO_GROUP)
        ((struct group *)map_get(&replay->groups, &event->id))->name = entry->name;
    else if (action == DO_RELATION && event->variant == RELATION_CHILD_OF)
        ((struct group *)map_get(&replay->groups, &event->id))->node = event->other;
    else if (group && text_equal(*entry->name, TEXT("object_name")))
        group->name = pool_intern(&replay->recording->pool, event->data);
}

void clients_take(struct replay *replay, struct entry *entry, struct event *event, uint64_t scratch[4])
{
    struct openmp_imbalance ticks;
    if (is_flow_graph(entry)) {
        take_flow_graph(replay, entry);
    } else if (openmp_imbalance(entry, &ticks)) {
        uint64_t end = (uint64_t)timeline_time(&replay->timeline, ticks.end);
        uint64_t rate = timeline_segment(&replay->timeline, ticks.end)->rate;
        struct openmp_imbalance ns = {(uint64_t)timeline_time(&replay->timeline, ticks.begin), end,
                                      (uint64_t)((unsigned __int128)ticks.wait * rate >> 32),
                                      ticks.reduction};
        event->data.data = memcpy(scratch, &ns, sizeof ns);
    }
    if (event->type == REC_METADATA || event_info(event)->kind == KIND_FRAME)
        openmp_follow(&replay->calling->track.openmp, entry);
}

static const struct text *group_name(const struct replay *replay, struct id id, const struct text *otherwise)
{
    const struct group *group = map_find(&replay->groups, &id);
    if (group && !group->name)
        group = map_find(&replay->groups, &group->node);
    return group && group->name ? group->name : otherwise;
}

const struct text *client_task_name(struct replay *replay, const struct entry *entry)
{
    return is_flow_graph(entry) ? group_name(replay, entry->event->id, entry->name) : entry->name;
}

static const struct text *place_name(struct pool *pool, struct openmp_place place)
{
    const char *slash = memrchr(place.file.data, '/', place.file.length);
    struct text file =
        slash ? (struct text){slash + 1, (size_t)(place.file.data + place.file.length - slash - 1)}
              : place.file;
    struct text construct = text_equal(place.construct, TEXT("parallel")) ? no_text : place.construct;
    const struct text *where =
        !place.line && text_equal(place.function, TEXT("unknown"))
            ? pool_intern(pool, TEXT("[unknown place]"))
            : pool_format(pool, "%.*s (%.*s:%lu)", (int)place.function.length, place.function.data,
                          (int)file.length, file.data, place.line);
    /* Such a frame is not the barrier, but all the work since the one before. */
    if (text_equal(construct, TEXT("barrier")))
        construct = TEXT("up to barrier");
    return construct.length
               ? pool_format(pool, "%.*s in %s", (int)construct.length, construct.data, where->data)
               : where;
}

struct better_name {
    const struct text *key, *name;
};

/* An OpenMP place as "function (file:line)". */
static const struct text *openmp_name(struct replay *replay, const struct text *raw, bool frame)
{
    if (!replay->better_names.item_size)
        replay->better_names = MAP_OF(struct better_name);
    struct better_name *known = map_get(&replay->better_names, &raw);
    struct openmp_place place;
    if (!known->name)
        known->name = (frame ? openmp_parse_frame : openmp_parse_location)(raw, &place)
                          ? place_name(&replay->recording->pool, place)
                          : raw;
    return known->name;
}

const struct text *client_span_name(struct replay *replay, const struct span *span)
{
    if (span->kind == KIND_REGION && !span->name->length)
        return group_name(replay, span->id, span->name);
    if (span->kind >= KIND_WAIT && !span->name->length) {
        char address[NUMBER_ROOM];
        return pool_intern(&replay->recording->pool, hex_text(address, pairing_object(span)));
    }
    if (span->kind == KIND_FRAME ||
        (kind_is_loose(span->kind) && span->name->length && span->name->data[span->name->length - 1] == ';'))
        return openmp_name(replay, span->name, span->kind == KIND_FRAME);
    return span->name;
}

bool formatted_field(struct text formatted, struct text key, struct text *value)
{
    const char *end = formatted.data + formatted.length;
    for (const char *at = formatted.data;
         key.length && (at = memmem(at, (size_t)(end - at), key.data, key.length)); at++) {
        const char *start = at + key.length;
        if (start == end || *start++ != '=' || (at > formatted.data && !strchr(" ,;", at[-1])))
            continue;
        bool bracketed = start < end && *start == '[';
        const char *stop = start += bracketed;
        while (stop < end && !strchr(bracketed ? "]" : " ,;", *stop))
            stop++;
        *value = (struct text){start, (size_t)(stop - start)};
        return true;
    }
    return false;
}
