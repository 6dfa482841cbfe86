/* Names of functions in modules on disk. */
#pragma once

#include "reader/recording.h"

struct symbols *symbols_new(struct recording *recording);
void symbols_free(struct symbols *symbols);
/* The function at `offset` of the file, or "file+0xoffset". `build` is the hash of the module's build id, and
 * a file with another is never used. */
const struct text *symbols_function(struct symbols *symbols, struct text path, uint64_t build,
                                    uint64_t offset);
const struct text *demangled(struct pool *pool, const char *symbol);
