/* The rate of sampling, as the command and the runtime both read it. */
#pragma once

#include <stdlib.h>

#include "base/base.h"

enum { RATE_DEFAULT = 250, RATE_LIMIT = 10000 };
#define RATE_EXPECTED "a whole number of samples a second, from 1 to 10000"

static inline bool rate_parse(const char *text, uint32_t *rate)
{
    char *end;
    long number = strtol(text, &end, 10);
    *rate = (uint32_t)number;
    return !*end && number >= 1 && number <= RATE_LIMIT;
}
