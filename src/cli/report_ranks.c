#include "cli/report.h"

void report_ranks_tables(const struct report *report, struct output *output)
{
    (void)report, (void)output;
}

void report_ranks_json(const struct report *report, struct json *json)
{
    (void)report, (void)json;
}
