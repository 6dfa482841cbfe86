/* The files that a process has mapped, as of the record that was taken last. */
#pragma once

#include "reader/index.h"
#include "reader/symbols.h"

struct mapping {
    uint64_t start, end, bias;
    int64_t time;
    struct origin *origin;
};

struct space {
    const struct index *index;
    ARRAY(struct mapping) mappings; /* by address */
    struct origin *perf_map;
};

/* Takes a REC_MAPPING. */
void space_map(struct space *space, const struct event *event, int64_t time);
const struct mapping *space_find(const struct space *space, uint64_t address);
/* Without a `mapping`, the address is left to the process's perf map. */
const struct site *space_site(struct space *space, const struct mapping *mapping, uint64_t address);
/* The static variable at an address, or NULL outside all files. */
const struct site *space_variable(struct space *space, uint64_t address);

/* Steps through the data of a REC_NODES. `address` starts at 0. */
bool next_address(struct text *data, uint64_t *address);
