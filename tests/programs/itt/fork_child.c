/* Three workers are forked without exec.
 * Expected: exit 0; the parent has 10 tasks "before" and 10 "after"; each of
 * the 3 children has 1000 tasks "child" under its own pid and nothing else.
 */
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

int main(void)
{
    __itt_domain *d = __itt_domain_create("app");
    tasks(d, "before", 10);
    for (int i = 0; i < 3; i++)
        if (fork() == 0) {
            tasks(d, "child", 1000);
            exit(0);
        }
    while (wait(NULL) > 0)
        ;
    tasks(d, "after", 10);
    return 0;
}
