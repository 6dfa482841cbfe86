/* Two visitors in one reading. */
#pragma once

#include "reader/reader.h"

struct visitor_pair {
    const struct visitor *first, *second;
};

/* Calls both, in that order. The pair must last as long. */
struct visitor visitor_of_pair(struct visitor_pair *pair);
