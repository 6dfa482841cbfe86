/* Two independent processes start tracing in the same second, as MPI ranks do.
 * Expected: exit 0; 20000 tasks "rank0" under one pid and 20000 tasks "rank1"
 * under another; no damaged record; neither overwrites the other.
 */
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

int main(void)
{
    pid_t child = fork(); /* before any ITT call */
    tasks(__itt_domain_create("app"), child ? "rank0" : "rank1", 20000);
    if (child)
        wait(NULL);
    return 0;
}
