/* Finds which row of the new recording is which of the old. */
#pragma once

#include "analysis/diff_side.h"

constexpr uint32_t NO_MATCH = UINT32_MAX;

/* For each row of `new`, the index of its match in `old`. The caller frees it. */
uint32_t *match_spans(struct diff_side *old, struct diff_side *new);
uint32_t *match_functions(struct diff_side *old, struct diff_side *new);
