/* The records of memory. Weights leave as samples of its metrics, live bytes as a counter, and the rest
 * as rows. */
#pragma once

#include "format/heap.h"
#include "reader/recording.h"

enum heap_row_kind { HEAP_PROCESS, HEAP_OBJECT, HEAP_PART };

/* A process is followed by its data objects, and each of those by its parts. */
struct heap_row {
    uint32_t kind;
    uint32_t object, call; /* calls: the node of an object or a part, and the path that touched a part */
    uint32_t path;         /* of the tasks in which a part was touched */
    union {
        struct heap_process {
            uint32_t pid;
            int32_t rank;
            uint64_t grain; /* bytes for each sample, or 0 if all is exact */
            uint64_t allocated, allocations, peak, leaked, leaked_blocks, touched;
            int64_t peak_time;
            uint32_t workers; /* threads that did a fair share of the work */
            bool watched;     /* page faults were seen */
        } process;
        struct heap_object {
            uint64_t count, size;       /* of its blocks that were large or touched */
            uint64_t largest, observed; /* the latter whatever the filters */
            bool shown;                 /* the filters let its allocation or a touch through */
        } blocks;
        struct heap_part {
            uint32_t tid, node;
            uint64_t bytes;
        } part;
    };
};
