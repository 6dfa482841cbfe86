/* What changed between two recordings. Rows beyond the noise come first, and then the largest change. */
#pragma once

#include "analysis/diff_noise.h"

/* A span's or a function's. What is missing from one recording is NULL there. */
struct diff_row {
    struct change change; /* of a span's total, or of a function's own weight */
    union {
        struct series *spans[2];
        const struct place_row *functions[2];
    };
    /* As the new recording has it, or else the old. */
    union {
        const struct label *label;
        const struct place *place;
    };
    bool gated; /* growth here is the program's doing */
};

typedef ARRAY(struct diff_row) diff_rows;

enum { OLD, NEW };

struct diff {
    struct diff_side sides[2];
    diff_rows spans, functions;
    struct diff_row all_spans, all_functions;
    bool has_samples; /* both have; otherwise there are no functions */
};

/* Open the sides' recordings first. Fails if one lacks the filter's metric. Free it even then. */
bool diff_make(struct diff *diff, const struct filter *filter);
/* Leaves the recordings open. */
void diff_free(struct diff *diff);

/* Whether the row grew beyond the noise, and by more than `percent`. */
bool diff_row_exceeds(const struct diff_row *row, double percent);
