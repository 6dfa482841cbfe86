#include "export/export.h"
#include "export/text_line.h"

static void write_entry(void *context, const struct entry *entry, const struct track *track)
{
    (void)track;
    text_line(context, entry);
}

void export_text(struct recording *recording, const struct filter *filter, struct output *output)
{
    recording_read(
        recording, filter,
        &(struct visitor){&output->out, .every_call = true, .entry = write_entry, .stop = &output->error});
    text_losses(&output->out, recording->problems.lost_events);
}
