/* Documented calls other than plain tasks.
 * Expected: exit 0; thread name "main-thread"; task "outer" with string
 * metadata file = "a.txt"; marker "mark"; event "load"; overlapped task "io";
 * counter "queue" with values 10, 11, 16, 15; a frame in domain "app" that
 * lies inside "outer"; sync object "lock" acquired and released once.
 */
#include <stdint.h>

#include "common.h"

int main(void)
{
    int lock = 0;
    uint64_t ten = 10;
    __itt_domain *d = __itt_domain_create("app");
    __itt_thread_set_name("main-thread");
    __itt_task_begin(d, __itt_null, __itt_null, S("outer"));
    __itt_timestamp t0 = __itt_get_timestamp();
    __itt_metadata_str_add(d, __itt_null, S("file"), "a.txt", 5);
    __itt_marker(d, __itt_null, S("mark"), __itt_scope_track);
    __itt_event e = __itt_event_create("load", 4);
    __itt_event_start(e);
    __itt_event_end(e);
    __itt_id id = __itt_id_make(&lock, 1);
    __itt_task_begin_overlapped(d, id, __itt_null, S("io"));
    __itt_task_end_overlapped(d, id);
    __itt_counter c = __itt_counter_create("queue", "app");
    __itt_counter_set_value(c, &ten);
    __itt_counter_inc(c);
    __itt_counter_inc_delta(c, 5);
    __itt_counter_dec(c);
    __itt_sync_create(&lock, "mutex", "lock", __itt_attr_mutex);
    __itt_sync_prepare(&lock);
    __itt_sync_acquired(&lock);
    __itt_sync_releasing(&lock);
    __itt_frame_submit_v3(d, NULL, t0, __itt_get_timestamp());
    __itt_task_end(d);
    return 0;
}
