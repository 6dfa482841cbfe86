/* Trace Event JSON, for the drop-in and for `export --format json`. Every event starts with ",\n", and the
 * writer of the file sees to the first comma and to the brackets. */
#pragma once

#include "base/put.h"
#include "pairing/entry.h"

/* `shared_file` makes ids local to their process, which a file of several processes needs. */
void json_begin(struct out *out, const struct span *span, bool shared_file);
void json_end(struct out *out, const struct span *span, bool shared_file);
/* What an entry shows besides the spans that it opens and closes. */
void json_entry(struct out *out, const struct entry *entry);
/* `what` is "thread_name" or "process_name". */
void json_name(struct out *out, const char *what, const struct entry *where, struct text name);
/* Writes nothing if none were lost. */
void json_losses(struct out *out, const struct entry *where, uint64_t lost);

struct flow_end {
    int64_t time;
    uint32_t pid, tid;
};

void json_flow(struct out *out, bool starts, uint64_t flow, const struct text *domain, struct flow_end end);
