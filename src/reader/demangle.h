#pragma once

#include "host/pool.h"

/* The name as its source has it, if the symbol is of C++ or in Rust's older mangling; or else the symbol. */
const struct text *demangled(struct pool *pool, const char *symbol);
