/* Counters of every value type.
 * Expected: exit 0; one value each: "double" 2.5, "float" 0.25, "s64" -5,
 * "s32" -7, "s16" -3, "u32" 7, "u16" 9, "u64" 18446744073709551615.
 * "nan" is not shown as a finite number and leaves JSON output valid.
 */
#include <math.h>
#include <stdint.h>

#include "common.h"

static void set(const char *name, __itt_metadata_type type, void *value)
{
    __itt_counter c = __itt_counter_create_v3(__itt_domain_create("app"), name, type);
    __itt_counter_set_value_v3(c, value);
}

int main(void)
{
    /* The second elements expose a read that is too wide. */
    set("double", __itt_metadata_double, (double[]){2.5});
    set("float", __itt_metadata_float, (float[]){0.25f, 1});
    set("s64", __itt_metadata_s64, (int64_t[]){-5});
    set("s32", __itt_metadata_s32, (int32_t[]){-7, 1});
    set("s16", __itt_metadata_s16, (int16_t[]){-3, 1, 1, 1});
    set("u32", __itt_metadata_u32, (uint32_t[]){7, 1});
    set("u16", __itt_metadata_u16, (uint16_t[]){9, 1, 1, 1});
    set("u64", __itt_metadata_u64, (uint64_t[]){UINT64_MAX});
    set("nan", __itt_metadata_double, (double[]){NAN});
    return 0;
}
