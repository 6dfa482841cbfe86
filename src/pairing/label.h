#pragma once

#include "base/base.h"

/* A site in the program's source. Equal sites are one pointer, across processes. */
struct tracepoint {
    uint64_t id;             /* the same in every run */
    const struct text *file; /* empty if it is not known */
    uint32_t line, column;
};

/* What spans are grouped by. Equal labels are one pointer, across processes. */
struct label {
    const struct text *domain, *name;
    const struct text *detail; /* the value of the metadata that spans are split by, or NULL */
    uint32_t index;            /* counts labels from 0 */
    uint8_t kind;
    bool shown;                          /* --domains lets it through */
    bool chosen;                         /* --task names it */
    const struct tracepoint *tracepoint; /* or NULL */
};
