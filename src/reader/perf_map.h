/* The text file in which Node, Python and other runtimes list the code that they generate. */
#pragma once

#include "reader/symbols.h"

#define PERF_MAP_PATH "/tmp/perf-%u.map"

/* Names the wanted addresses that the map covers, if there is one. */
void perf_map_read(struct origin *origin, struct pool *pool);
