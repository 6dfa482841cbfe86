/* Each call that Intel's collector knows, with fixed arguments. Its output is pinned in tests/golden. */
#include <stdint.h>

#include "common.h"

int main(void)
{
    const __itt_id one = {1, 2, 3}, two = {4, 5, 6};
    __itt_thread_set_name("main");
    __itt_domain *d = __itt_domain_create("app");
    __itt_domain_create("app");
    __itt_string_handle *work = S("work");

    __itt_region_begin(d, two, __itt_null, S("region"));
    __itt_task_begin(d, one, __itt_null, work);
    __itt_task_begin(d, __itt_null, one, S("work"));
    __itt_metadata_add(d, __itt_null, S("sizes"), __itt_metadata_s32, 2, ((int32_t[]){-1, 2}));
    __itt_metadata_add(d, __itt_null, NULL, __itt_metadata_double, 1, (double[]){2.5});
    __itt_task_end(d);
    __itt_formatted_metadata_add(d, S("%s of %d"), "one", 2);
    __itt_task_end(d);
    __itt_region_end(d, two);
    __itt_task_begin_overlapped(d, two, one, work);
    __itt_task_end_overlapped(d, two);
    __itt_frame_begin_v3(d, NULL);
    __itt_frame_end_v3(d, NULL);
    __itt_frame_submit_v3(d, NULL, 1000, 3500);

    __itt_counter_create("queue", "app");
    __itt_counter counter = __itt_counter_create_v3(d, "queue", __itt_metadata_u64);
    __itt_context_metadata context[] = {{__itt_context_units, "jobs"},
                                        {__itt_context_max_val, &(uint64_t){9}}};
    __itt_bind_context_metadata_to_counter(counter, 2, context);
    __itt_counter_set_value_v3(counter, &(uint64_t){7});
    __itt_histogram *histogram = __itt_histogram_create(d, "bins", __itt_metadata_u16, __itt_metadata_float);
    __itt_histogram_submit(histogram, 2, (uint16_t[]){1, 2}, (float[]){0.5F, 4});
    __itt_histogram_submit(histogram, 1, NULL, (float[]){3});
    __itt_histogram_submit(NULL, 0, NULL, NULL);
    __itt_metadata_add(d, __itt_null, work, __itt_metadata_u64, 0, NULL);

    __itt_pause();
    tasks(d, "work", 1);
    __itt_resume();
    __itt_pause_scoped(__itt_collection_scope_host);
    __itt_resume_scoped(__itt_collection_scope_host);
    __itt_detach();
    return 0;
}
