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
    *number = strtoul(colon + 1, NULL, 10);
    *text = between(text->data, colon);
    return true;
}

bool openmp_parse_frame(const struct text *domain, struct openmp_place *place)
{
    const char *marker = strstr(domain->data, "$omp$"), *at = marker ? strchr(marker, '@') : NULL;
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
    const char *file = strchr(name->data, ';'), *function = file ? strchr(file + 1, ';') : NULL;
    const char *line = function ? strchr(function + 1, ';') : NULL;
    if (!line || strcmp(name->data + name->length - 2, ";;") != 0 || (file > name->data && file[-1] != '-'))
        return false;
    *place =
        (struct openmp_place){between(function + 1, line), between(file + 1, function),
                              between(name->data, file - (file > name->data)), strtoul(line + 1, NULL, 10)};
    return true;
}

bool openmp_is_metadata(const struct entry *entry)
{
    return text_equal(*entry->domain, TEXT("OMP Metadata"));
}

bool openmp_imbalance(const struct entry *entry, struct openmp_imbalance *imbalance)
{
    const struct event *event = entry->event;
    if (event->type != REC_METADATA || event->variant != VALUE_U64 ||
        event->data.length != sizeof *imbalance || !text_equal(*entry->name, TEXT("omp_metadata_imbalance")))
        return false;
    memcpy(imbalance, event->data.data, sizeof *imbalance);
    return true;
}
