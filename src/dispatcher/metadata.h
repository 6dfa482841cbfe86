/* An event's metadata, kept as libstdc++ keeps an unordered_map, since subscribers read it with inlined code.
 */
#pragma once

#include "base/base.h"
#include "format/xpti_abi.h"

/* Items in a bucket. The events of SYCL fit in the one bucket that the map has built in. */
enum { METADATA_LOAD = 32 };

static ALWAYS_INLINE void metadata_start(struct xpti_metadata *map)
{
    *map = (struct xpti_metadata){
        .buckets = &map->single_bucket,
        .bucket_count = 1,
        .max_load_factor = METADATA_LOAD,
        .next_resize = METADATA_LOAD,
    };
}

/* For the map of a visit. */
void metadata_free(struct xpti_metadata *map);
