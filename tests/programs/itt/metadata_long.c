/* A task carries a long numeric array (N = argv[1], default 1000, at most 100000).
 * Expected: exit 0; one task "step" in domain "app" with key "sizes" holding
 * all N values 1000000, 1000001, ... in order, and key "tiny" holding 1e-9.
 */
#include <stdint.h>

#include "common.h"

int main(int argc, char **argv)
{
    static uint64_t v[100000];
    size_t n = argc > 1 ? strtoul(argv[1], NULL, 10) : 1000;
    double tiny = 1e-9;
    if (n > 100000)
        return 2;
    for (size_t i = 0; i < n; i++)
        v[i] = 1000000 + i;
    __itt_domain *d = __itt_domain_create("app");
    __itt_task_begin(d, __itt_null, __itt_null, __itt_string_handle_create("step"));
    __itt_metadata_add(d, __itt_null, __itt_string_handle_create("sizes"), __itt_metadata_u64, n, v);
    __itt_metadata_add(d, __itt_null, __itt_string_handle_create("tiny"), __itt_metadata_double, 1, &tiny);
    __itt_task_end(d);
    return 0;
}
