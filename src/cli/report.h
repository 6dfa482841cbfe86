#pragma once

#include "analysis/workers.h"
#include "cli/cli.h"
#include "cli/json.h"
#include "cli/table.h"

struct report {
    struct summary summary;
    struct filter filter;
    bool json, tree, top_down, bottom_up, lines;
    size_t top;                           /* rows in a table, or 0 for all */
    size_t jobs;                          /* processes that read, or 0 for one on each core */
    const struct team *team;              /* NULL, or the workers to use instead */
    struct overview *overview;            /* NULL, or started and to be filled too */
    struct context context, line_context; /* the latter only with `lines` */
    struct call_tree callers;             /* only with `bottom_up` */
};

enum { TREE_ROWS_PER_ROW = 5 }; /* a tree needs more rows than a list */

/* Reads the recording as the options in `report` say. Free it even after a failure. */
bool report_make(struct report *report, struct recording *recording);
void report_free(struct report *report);

/* run_report() with other workers. */
int run_report_on(const struct team *team, const struct command *command, int count, char **arguments);

void report_tables(struct report *report, struct output *output);
void report_json(struct report *report, struct output *output);
/* The same without the outer braces. */
void report_json_members(struct report *report, struct json *json);

/* Spans of libomp that only JSON lists, because other rows say the same. */
bool report_is_clutter(const struct label *label);
void report_add_label(struct table *table, const struct label *label, size_t depth);

/* The parts that come from samples. */
void report_profile_heading(const struct report *report, struct output *output);
void report_profile_tables(const struct report *report, struct output *output);
void report_profile_json(const struct report *report, struct json *json);

/* Each has a file of its own. */
void report_memory_tables(const struct report *report, struct output *output);
void report_memory_json(const struct report *report, struct json *json);
void report_ranks_heading(const struct report *report, struct output *output);
void report_ranks_tables(const struct report *report, struct output *output);
void report_ranks_json(const struct report *report, struct json *json);
void report_xpti_tables(const struct report *report, struct output *output);
void report_xpti_json(const struct report *report, struct json *json);
