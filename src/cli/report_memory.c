#include "cli/report.h"

void report_memory_tables(const struct report *report, struct output *output)
{
    (void)report, (void)output;
}

void report_memory_json(const struct report *report, struct json *json)
{
    (void)report, (void)json;
}
