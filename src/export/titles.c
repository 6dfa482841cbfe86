#include "export/titles.h"

const struct text *process_title(struct pool *pool, const struct process *process)
{
    const struct text *title = process->command;
    if (process->rank >= 0)
        title = pool_format(pool, "rank %d: %s", process->rank, title->data);
    if (process->unique_pid != process->pid)
        title = pool_format(pool, "%s (pid %u on %s)", title->data, process->pid, process->host->data);
    return title;
}

static const struct text *thread_title(struct pool *pool, const struct lane *thread)
{
    return thread->tid >= FIRST_TRACK_TID
               ? thread->name
               : pool_format(pool, "%s %u", thread->name->length ? thread->name->data : "thread",
                             thread->tid);
}

const struct text *side_title(struct pool *pool, const struct lane *lane)
{
    const struct lane *thread = lane_thread(lane);
    return thread ? pool_format(pool, "%s: %s", thread_title(pool, thread)->data, lane->name->data)
                  : lane->name;
}

const struct text *lane_title(struct pool *pool, const struct lane *lane)
{
    switch (lane->role) {
    case LANE_PROCESS:
        return pool_format(pool, "%s %u", lane->name->data, lane->process->unique_pid);
    case LANE_THREAD:
        return thread_title(pool, lane);
    case LANE_SIDE:
        return pool_format(pool, "%s %u", side_title(pool, lane)->data, lane->number + 1);
    default:
        return lane->name;
    }
}

const struct text *span_title(struct pool *pool, const struct span *span, bool with_type)
{
    if (span->kind != KIND_WAIT && span->kind != KIND_HOLD)
        return span->name;
    const struct text *type = with_type ? span->domain : &no_text;
    return pool_format(pool, "%s%s%s: %s", kind_name(span->kind), type->length ? " on " : "", type->data,
                       span->name->data);
}

const struct text *task_title(struct pool *pool, const struct text *domain, const struct text *name)
{
    return pool_format(pool, TASK_TITLE, domain->data, name->data);
}

bool text_is_integer(struct text text, int64_t *number)
{
    enum { SAFE_DIGITS = 18 };
    size_t first = text.length && text.data[0] == '-', digits = text.length - first;
    if (!digits || digits > SAFE_DIGITS || (text.data[first] == '0' && text.length > 1))
        return false;
    *number = 0;
    for (size_t i = first; i < text.length; i++) {
        if (text.data[i] < '0' || text.data[i] > '9')
            return false;
        *number = 10 * *number + (text.data[i] - '0');
    }
    *number = first ? -*number : *number;
    return true;
}
