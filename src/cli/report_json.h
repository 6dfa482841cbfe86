/* Parts of a report's JSON that a comparison has too. */
#pragma once

#include "cli/json.h"
#include "reader/calls.h"
#include "reader/recording.h"

/* The members that say which span a row is of. */
void report_json_label(struct json *json, const struct label *label);
void report_json_problems(struct json *json, const struct problems *problems);
/* Its members, unless it is NULL. */
void report_json_tracepoint(struct json *json, const struct tracepoint *tracepoint);
/* An amount of the metric, as an integer unless the metric has fractions. */
void report_json_weight(struct json *json, const char *key, const struct metric *metric, long double weight);
