/* Arrows between the tasks of one process, from parents and relations.
 *
 * In Trace Event JSON a flow has one start and one end, and starting it twice is an error. Programs reuse ids
 * and give a task many children, so an arrow is written once both its ends are known, with a number of its
 * own. */
#pragma once

#include "base/map.h"
#include "export/json_line.h"

struct json_flows {
    size_t limit; /* at least this many of the latest ids are remembered, and at most twice as many */
    /* If set, a task with a new id also starts a flow at once, numbered as Intel's collector does, which its
     * first child ends. These bits say which numbers may have been used. */
    uint64_t *used;
    uint64_t serials;
    struct map recent, older;
};

enum { FLOW_BITS = 1 << 20 };

void json_flows_start(struct json_flows *flows, size_t limit, uint64_t *used);
/* Forgets all ids. */
void json_flows_clear(struct json_flows *flows);
/* Call after the task's or marker's begin is written. */
void json_flows_begin(struct json_flows *flows, struct out *out, const struct span *span);
void json_flows_entry(struct json_flows *flows, struct out *out, const struct entry *entry);
