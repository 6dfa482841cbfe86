/* The output outgrows its space. Run it with the log directory on a 64 KiB
 * file system, and again under a 64 KiB file size limit (ulimit -f 64 in bash).
 * Expected: exit 0; stdout is exactly "errno 0\n"; one warning on stderr; the
 * output is readable, and tasks "work" kept plus tasks reported lost = 100000.
 */
#include <errno.h>

#include "common.h"

int main(void)
{
    __itt_domain *d = __itt_domain_create("app");
    errno = 0;
    tasks(d, "work", 100000);
    printf("errno %d\n", errno);
    return 0;
}
