#pragma once

#include "analysis/diff.h"
#include "cli/report.h"

struct comparison {
    struct diff diff;
    struct filter filter;
    bool json;
    size_t top;   /* rows in a table, or 0 for all */
    double limit; /* of --fail-above, or NaN, which no row exceeds */

    size_t failures;     /* rows above the limit */
    const char *refusal; /* why the gate cannot judge, or NULL */
};

void diff_tables(const struct comparison *comparison, struct output *output);
void diff_json(const struct comparison *comparison, struct output *output);

/* Time is slower or faster, and anything else more or less. */
const char *verdict_name(enum verdict verdict, bool of_time);
/* +12.3% */
struct shown show_change(const struct change *change);
