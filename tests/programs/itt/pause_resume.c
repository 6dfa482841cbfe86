/* Pause and resume, with tasks that cross both edges, then detach.
 * Expected: exit 0; 10 tasks "on1", 10 "on2", one "outer" that holds "on2", one
 * "cut" closed no later than the resume, thread name "named-paused"; no task
 * "off", "hidden" or "detached". The end of "hidden" must not close "outer".
 */

#include "common.h"

int main(void)
{
    __itt_domain *d = __itt_domain_create("app");
    tasks(d, "on1", 10);
    BEGIN(d, "outer");
    BEGIN(d, "cut");
    __itt_pause();
    __itt_task_end(d); /* cut */
    __itt_thread_set_name("named-paused");
    tasks(d, "off", 10);
    BEGIN(d, "hidden");
    __itt_resume();
    __itt_task_end(d); /* hidden */
    tasks(d, "on2", 10);
    __itt_task_end(d); /* outer */
    __itt_detach();
    tasks(d, "detached", 10);
    return 0;
}
