/* A latency histogram with 256 bins.
 * Expected: exit 0; one histogram "latency" in domain "app" with
 * x = 0, 10, ..., 2550 and y = 1000, 1001, ..., 1255.
 */
#include <stdint.h>

#include "common.h"

int main(void)
{
    uint64_t x[256], y[256];
    for (int i = 0; i < 256; i++) {
        x[i] = 10 * i;
        y[i] = 1000 + i;
    }
    __itt_domain *d = __itt_domain_create("app");
    __itt_histogram *h = __itt_histogram_create(d, "latency", __itt_metadata_u64, __itt_metadata_u64);
    __itt_histogram_submit(h, 256, x, y);
    return 0;
}
