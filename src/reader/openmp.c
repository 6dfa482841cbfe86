/* Texts here are interned, so they end in a zero. */
#include "reader/openmp.h"

#include <stdlib.h>

static struct text between(const char *start, const char *end)
{
    return (struct text){start, (size_t)(end - start)};
}

/* Takes a trailing ":number" off the text. */
static bool take_number(struct text *text, unsigned long *number)
{
    const char *colon = memrchr(text->data, ':', text->length);
    if (!colon || strspn(colon + 1, "0123456789") != (size_t)(text->data + text->length - colon - 1))
        return false;
    *number = strtoul(colon + 1, nullptr, 10);
    *text = between(text->data, colon);
    return true;
}

bool openmp_parse_frame(const struct text *domain, struct openmp_place *place)
{
    const char *marker = strstr(domain->data, "$omp$"), *at = marker ? strchr(marker, '@') : nullptr;
    if (!at)
        return false;
    *place = (struct openmp_place){between(domain->data, marker), text_of(at + 1), between(marker + 5, at)};
    take_number(&place->construct, &place->threads);
    if (text_equal(place->construct, TEXT("parallel")))
        take_number(&place->file, &place->line); /* the column, if a line comes before it */
    take_number(&place->file, &place->line);
    return true;
}

bool openmp_parse_location(const struct text *name, struct openmp_place *place)
{
    const char *file = strchr(name->data, ';'), *function = file ? strchr(file + 1, ';') : nullptr;
    const char *line = function ? strchr(function + 1, ';') : nullptr;
    if (!line || strcmp(name->data + name->length - 2, ";;") != 0 || (file > name->data && file[-1] != '-'))
        return false;
    *place = (struct openmp_place){between(function + 1, line), between(file + 1, function),
                                   between(name->data, file - (file > name->data)),
                                   strtoul(line + 1, nullptr, 10)};
    return true;
}

bool openmp_parse_name(const struct text *name, struct openmp_place *place)
{
    const char *open = strstr(name->data, " ("), *end = name->data + name->length;
    if (!open || end[-1] != ')')
        return false;
    *place = (struct openmp_place){between(name->data, open), between(open + 2, end - 1), no_text};
    return take_number(&place->file, &place->line);
}

bool openmp_is_stretch(const struct text *domain)
{
    struct openmp_place place;
    return openmp_parse_frame(domain, &place) && !text_equal(place.construct, TEXT("parallel"));
}

bool openmp_is_greeting(const struct text *name)
{
    return text_starts_with(*name, TEXT("OMP RTL Version "));
}

bool openmp_is_metadata(const struct entry *entry)
{
    return text_equal(*entry->domain, TEXT("OMP Metadata"));
}

static bool take_numbers(const struct entry *entry, struct text key, void *numbers, size_t size)
{
    const struct event *event = entry->event;
    if (event->type != REC_METADATA || event->variant != VALUE_U64 || event->data.length != size ||
        !text_equal(*entry->name, key))
        return false;
    memcpy(numbers, event->data.data, size);
    return true;
}

bool openmp_imbalance(const struct entry *entry, struct openmp_imbalance *imbalance)
{
    return take_numbers(entry, TEXT("omp_metadata_imbalance"), imbalance, sizeof *imbalance);
}

/* By libomp's numbers. Its next is for stealing, which is how it runs a dynamic loop that is not monotonic.
 */
static const char *const schedule_names[] = {"static", "dynamic", "guided"};
enum { DYNAMIC = 1 };

void openmp_follow(struct openmp_region *region, const struct entry *entry)
{
    struct openmp_imbalance imbalance;
    struct openmp_place place;
    struct {
        uint64_t line, column, schedule, iterations, chunk;
    } loop;
    if (region->complete)
        *region = (struct openmp_region){};
    if (openmp_imbalance(entry, &imbalance)) {
        region->barrier_wait += imbalance.wait;
    } else if (take_numbers(entry, TEXT("omp_metadata_loop"), &loop, sizeof loop)) {
        region->iterations += loop.iterations;
        region->schedules |= 1U << (loop.schedule < COUNT_OF(schedule_names) ? loop.schedule : DYNAMIC);
    } else if (entry->event->type == REC_FRAME_SUBMIT && openmp_parse_frame(entry->domain, &place) &&
               text_equal(place.construct, TEXT("parallel"))) {
        struct span frame = span_of_whole(entry);
        region->complete = true;
        region->duration = (uint64_t)(frame.end - frame.begin);
    }
}

struct text openmp_schedules(char room[SCHEDULES_ROOM], uint32_t schedules)
{
    char *end = room;
    for (size_t i = 0; i < COUNT_OF(schedule_names); i++)
        if (schedules >> i & 1)
            end = stpcpy(end == room ? end : PUT(end, "+"), schedule_names[i]);
    return between(room, end);
}
