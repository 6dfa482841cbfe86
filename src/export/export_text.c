#include "export/export.h"
#include "lines/text_line.h"

struct log {
    struct output *output;
    bool shared;   /* by several processes, so that each gets a heading */
    char *heading; /* of the process being read, until its first line */
};

static void take_process(void *context, const struct process *process)
{
    struct log *log = context;
    char rank[NUMBER_ROOM] = "";
    if (process->rank >= 0)
        *put_signed(PUT(rank, " rank="), process->rank) = 0;
    free(log->heading);
    log->heading = log->shared ? format_string("pid=%u host=%s%s command=%s", process->pid,
                                               process->host->data, rank, process->command->data)
                               : nullptr;
}

static void write_entry(void *context, const struct entry *entry, const struct track *)
{
    struct log *log = context;
    if (unlikely(log->heading) && event_info(entry->event)->function.length) {
        text_message(&log->output->out, "INFO", "itt_process", "", text_of(log->heading));
        free(log->heading);
        log->heading = nullptr;
    }
    text_line(&log->output->out, entry);
}

void export_text(struct recording *recording, const struct filter *filter, struct output *output)
{
    struct log log = {output, recording->files.count > 1};
    recording_read(recording, filter,
                   &(struct visitor){&log, .every_call = true, .process_begin = take_process,
                                     .entry = write_entry, .stop = &output->error});
    text_losses(&output->out, recording->problems.lost_events);
    free(log.heading);
}
