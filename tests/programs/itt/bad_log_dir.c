/* A filter whose stdout is its product. Run it with INTEL_LIBITTNOTIFY_LOG_DIR
 * naming a missing, an unwritable and a 600-byte (but valid) directory.
 * Expected: exit 0; stdout is exactly "errno 0\n". Where the directory can be
 * used or made: 1000 tasks "work". Otherwise one warning on stderr.
 */
#include <errno.h>

#include "common.h"

int main(void)
{
    __itt_domain *d = __itt_domain_create("app");
    errno = 0;
    tasks(d, "work", 1000);
    printf("errno %d\n", errno);
    return 0;
}
