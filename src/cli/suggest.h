/* What a mistyped word may have meant. */
#pragma once

#include "base/base.h"

struct suggestion {
    struct text typed;
    struct text best; /* empty unless a word was near enough */
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, struct text word);
/* " (did you mean PREFIXWORD?)", or "". It lasts until the next call. */
const char *suggestion_hint(const struct suggestion *suggestion, const char *prefix);
