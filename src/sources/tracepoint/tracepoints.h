/* The sites that the program has named, through XPTI or through ittprof.h.
 *
 * Each gets a string id of its own, which the recording defines together with its place and its universal ID.
 * So its tasks take the same compact records as those of ITT. Looking up takes no lock. */
#pragma once

#include "format/event.h"
#include "format/site_id.h"
#include "recorder/names.h"

struct ittprof_tracepoint {
    uint32_t name; /* the string id */
    uint64_t id;
    const struct site_key *key; /* each of its texts ends in a zero */
};

/* NULL if no site has that ID. */
const struct ittprof_tracepoint *tracepoint_find(uint64_t id);
/* Finds or adds. NULL without memory, or inside the guard. */
const struct ittprof_tracepoint *tracepoint_of(const struct site_key *key);

/* Puts a record among the names, where readers see it before any event, unless an equal one is there. Needs
 * the guard. The record gets the name's id as its `value`. NULL without memory. */
struct name *define_by_record(const struct event *definition);
