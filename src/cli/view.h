/* The data that only the page needs. src/view/data.js describes it. */
#pragma once

#include "analysis/overview.h"
#include "cli/report.h"

/* In paths and lanes a task is an item: FOLDED, OTHER_TASKS, or its row counted from FIRST_TASK_ITEM. */
enum { OTHER_TASKS = 1, FIRST_TASK_ITEM };

struct view {
    struct report report;
    struct overview overview;
    uint32_t *task_items; /* for each label's index */
};

void view_write_overview(const struct view *view, struct json *json);
void view_write_profiles(const struct view *view, struct json *json);
