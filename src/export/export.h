/* The formats of `ittprof export`. A new one is a file named export_*.c and a line in the table of export.c.
 */
#pragma once

#include "host/output.h"
#include "reader/reader.h"

struct format {
    const char *name, *suffix, *description;
    void (*write)(struct recording *recording, const struct filter *filter, struct output *output);
};

/* The default comes first, and one without a name last. */
extern const struct format formats[];

void export_folded(struct recording *recording, const struct filter *filter, struct output *output);
void export_json(struct recording *recording, const struct filter *filter, struct output *output);
void export_text(struct recording *recording, const struct filter *filter, struct output *output);
