/* Arrows in Trace Event JSON, where a flow has one start and one end, and starting it twice is an error. So
 * each arrow gets a number of its own. */
#pragma once

#include "lines/json_line.h"
#include "pairing/flows.h"

struct json_flows {
    struct flows found;
    /* If set, a task with a new id also starts a flow at once, numbered as Intel's collector does, which its
     * first child ends. These bits say which numbers may have been used. */
    uint64_t *used;
    uint64_t serials;
    struct out *out;
};

enum { FLOW_BITS = 1 << 20 };

/* Remembers at least the latest `limit` ids. */
void json_flows_start(struct json_flows *flows, size_t limit, uint64_t *used);
/* Forgets all ids. */
void json_flows_clear(struct json_flows *flows);
/* Call after the task's or marker's begin is written. */
void json_flows_begin(struct json_flows *flows, struct out *out, const struct span *span);
void json_flows_entry(struct json_flows *flows, struct out *out, const struct entry *entry);
