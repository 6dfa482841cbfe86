/* A counter is described by a 98-byte device name and a unit.
 * Expected: exit 0; counter "bandwidth" has the one value 42, the unit "MB/s"
 * and the whole device string below.
 */
#include <stdint.h>

#include "common.h"

int main(void)
{
    char device[] =
        "/sys/devices/pci0000:00/0000:00:01.1/0000:01:00.0/0000:02:00.0/0000:03:00.0/nvme/nvme0/nvme0n1/io0";
    char unit[] = "MB/s";
    __itt_context_metadata ctx[] = {{__itt_context_device, device}, {__itt_context_units, unit}};
    uint64_t v = 42;
    __itt_counter c = __itt_counter_create_v3(__itt_domain_create("app"), "bandwidth", __itt_metadata_u64);
    __itt_counter_set_value_v3(c, &v);
    __itt_bind_context_metadata_to_counter(c, 2, ctx);
    return 0;
}
