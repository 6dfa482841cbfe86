/* SYCL's tasks look like the time of its kernels, and are not. */
#include "cli/report.h"

/* NULL if the report has none of them. */
static const char *note_on_tasks(const struct report *report)
{
    bool has_tasks = false, has_kernels = false;
    ARRAY_EACH (row, report->summary.spans) {
        has_tasks |= row->label->kind == KIND_TASK && text_equal(*row->label->domain, TEXT("sycl"));
        has_kernels |= row->label->kind == KIND_KERNEL;
    }
    if (!has_tasks)
        return nullptr;
    return has_kernels ? "The tasks of [sycl] time only the enqueue. The rows of kind kernel have the time "
                         "on the device."
                       : "The tasks of [sycl] time only the enqueue. `record --xpti-detail` adds each "
                         "kernel's time on its device.";
}

void report_xpti_tables(const struct report *report, struct output *output)
{
    const char *note = note_on_tasks(report);
    if (note)
        print_styled(output, STYLE_WARNING, "%s", note);
}

void report_xpti_json(const struct report *report, struct json *json)
{
    const char *note = note_on_tasks(report);
    if (!note)
        return;
    json_open(json, "xpti", '{');
    json_text(json, "note", text_of(note));
    json_close(json, '}');
}
