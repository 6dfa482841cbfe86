/* The program is killed in the middle of a task.
 * Expected: death by SIGKILL; readable output with 100 complete tasks "work" and
 * one task "last" marked as unfinished.
 */
#include <signal.h>

#include "common.h"

int main(void)
{
    __itt_domain *d = __itt_domain_create("app");
    tasks(d, "work", 100);
    __itt_task_begin(d, __itt_null, __itt_null, __itt_string_handle_create("last"));
    raise(SIGKILL);
}
