#pragma once

#include "analysis/summary.h"
#include "host/output.h"

struct report {
    struct summary summary;
    struct filter filter;
    bool json, tree;
    size_t top; /* rows in a table, or 0 for all */
};

void report_tables(struct report *report, struct output *output);
void report_json(struct report *report, struct output *output);
