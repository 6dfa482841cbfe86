/* The table of sites, by universal ID. */
#pragma once

#include "dispatcher/table.h"
#include "format/site_id.h"
#include "format/xpti_abi.h"

struct site {
    uint64_t id;
    uint32_t module; /* a string */
    uint64_t offset;
    struct xpti_payload payload; /* all its events point at it; `uid` has the other strings */
    uint64_t visits;
};

extern struct table sites;

/* Finds or adds. NULL for a payload that says nothing, and without memory. */
struct site *site_of(const struct xpti_payload *payload);

static ALWAYS_INLINE bool site_has_id(const void *site, const void *id)
{
    return ((const struct site *)site)->id == *(const uint64_t *)id;
}

static ALWAYS_INLINE struct site *site_find(uint64_t id)
{
    uint32_t place = table_find(&sites, id, site_has_id, &id);
    return place ? arena_at(ARENA_DATA, place) : nullptr;
}

/* Counts from 1. */
static ALWAYS_INLINE uint64_t site_count_visit(struct site *site)
{
    return __atomic_add_fetch(&site->visits, 1, __ATOMIC_RELAXED);
}
