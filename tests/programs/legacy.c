/* The oldest generation of the API, which has a header of its own. */
#include <legacy/ittnotify.h>
#include <stddef.h>

int main(void)
{
    int lock;
    __itt_frame frame = __itt_frame_create("old frames");
    __itt_thr_name_set("legacy thread", 6);
    __itt_frame_begin(frame);
    __itt_notify_sync_name(&lock, "mutex!", 5, "old lock!", 8, 0);
    __itt_notify_sync_prepare(&lock);
    __itt_notify_sync_acquired(&lock);
    __itt_notify_sync_releasing(&lock);
    __itt_frame_end(frame);
    return 0;
}
