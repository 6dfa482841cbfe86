#include "format/heap.h"

const char *const heap_metric_names[] = {"allocated", "allocations", "peak", "leaked", "touched"};

bool heap_has_metric(const char *name)
{
    for (size_t i = 0; i < HEAP_METRICS; i++)
        if (strcmp(name, heap_metric_names[i]) == 0)
            return true;
    return false;
}
