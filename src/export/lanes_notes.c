/* The entries that no span, counter or flow stands for. */
#include "export/lanes.h"
#include "lines/text_line.h"
#include "reader/openmp.h"

static const char *kind_of(const struct entry *entry)
{
    const struct event *event = entry->event;
    const struct span *task = entry->within;
    switch (event_info(event)->action) {
    case DO_METADATA:
        return task && (id_is_null(event->id) || (task->has_ids && id_equal(task->id, event->id)))
                   ? nullptr
                   : "metadata";
    case DO_HISTOGRAM:
        return "histogram";
    case DO_CONTROL:
        return "control";
    case DO_GROUP:
        return "task_group";
    case DO_ALLOCATE:
    case DO_FREE:
        return "heap";
    case DO_CODE:
        return event_info(event)->function.length ? "code" : nullptr;
    case DO_PROBLEM:
        return "problem";
    case DO_OPEN:
        return (event->type == REC_MARK || event->type == REC_MARK_GLOBAL) && event->data.length ? "parameter"
                                                                                                 : nullptr;
    default:
        return event->type == REC_PT_REGION ? "pt_region" : nullptr;
    }
}

struct line {
    struct out out;
    char *start;
};

static bool grow(struct out *out, size_t size)
{
    struct line *line = CONTAINER_OF(out, struct line, out);
    size_t used = line->start ? (size_t)(out->at - line->start) : 0;
    line->start = memory_resize(line->start, used + size, 1);
    out->at = line->start + used;
    out->end = out->at + size;
    return true;
}

/* What the text log says that the call was given. */
static struct text arguments_of(struct line *line, const struct entry *entry)
{
    const struct text before = TEXT("function args: ");
    text_line(&line->out, entry);
    const char *end = line->out.at, *at = line->start ? memmem(line->start, (size_t)(end - line->start),
                                                               before.data, before.length)
                                                      : nullptr;
    return at ? (struct text){at + before.length, (size_t)(end - 1 - at) - before.length} : no_text;
}

/* Named by what the program named, or else by the call. */
static struct text name_of(const struct entry *entry)
{
    const struct event *event = entry->event;
    const struct record_info *info = event_info(event);
    if (info->action == DO_CODE && event->data.length)
        return event->data;
    if (info->action != DO_ALLOCATE && info->action != DO_FREE && entry->name->length)
        return *entry->name;
    size_t prefix = strncmp(info->function.data, "__itt_", strlen("__itt_")) == 0 ? strlen("__itt_") : 0;
    return info->function.length ? (struct text){info->function.data + prefix, info->function.length - prefix}
                                 : TEXT("problem");
}

void notes_take(struct lanes *lanes, const struct lane *thread, const struct entry *entry)
{
    const char *kind = kind_of(entry);
    if (!kind)
        return;
    enum action action = event_info(entry->event)->action;
    struct note note = {entry->time, kind, entry->domain, name_of(entry), entry->event->data};
    struct attribute *metadata = nullptr;
    struct line line = {.out.make_room = grow};
    if (action == DO_METADATA) {
        attributes_set(&metadata, entry);
        note.name = *metadata->key;
        note.value = metadata->value;
        note.redundant = openmp_imbalance(entry, &(struct openmp_imbalance){});
    } else if (action != DO_PROBLEM && action != DO_OPEN) {
        note.value = arguments_of(&line, entry);
    }
    lanes->writer.note(lanes->writer.context, thread, &note);
    attributes_free(&metadata);
    free(line.start);
}

void notes_finish(struct lanes *lanes)
{
    char number[NUMBER_ROOM];
    uint64_t lost = lanes->recording->problems.lost_events;
    if (lost && lanes->process)
        lanes->writer.note(lanes->writer.context, lanes->process,
                           &(struct note){0,
                                          "problem",
                                          &no_text,
                                          TEXT("lost_events"),
                                          {number, (size_t)(put_unsigned(number, lost) - number)}});
}
