/* The summary of some files, on its way from one worker to another.
 *
 * Merging the summary of later files gives exactly what reading those files would have. Paths, calls and
 * metrics travel in the order in which they turned up, so they get the same numbers and break ties alike.
 * All that is added up is an integer or a `struct sum`. So it does not matter how the files were shared. */
#pragma once

#include "analysis/summary.h"
#include "analysis/wire.h"

/* Neither summary is finished. */
void partial_put(struct wire *wire, const struct summary *summary);
void partial_merge(struct wire *wire, struct summary *summary);

/* What the sender's numbers stand for in the summary that merges. */
struct merger {
    struct wire *wire;
    struct summary *summary;
    ARRAY(uint32_t) paths, calls;
};

/* These take NULL too. */
void partial_put_label(struct wire *wire, const struct label *label);
const struct label *merger_label(struct merger *merger);

/* partial_samples.c */
void partial_put_samples(struct wire *wire, const struct summary *summary);
void partial_merge_samples(struct merger *merger);
