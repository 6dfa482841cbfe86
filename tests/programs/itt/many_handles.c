/* Every request gets its own name (N = argv[1], default 100000).
 * Expected: exit 0; N tasks "request-0" ... "request-<N-1>", one each; run time
 * linear in N (100000 in under a second).
 */

#include "common.h"

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 100000;
    __itt_domain *d = __itt_domain_create("app");
    for (int i = 0; i < n; i++) {
        char name[32];
        snprintf(name, sizeof name, "request-%d", i);
        tasks(d, name, 1);
    }
    return 0;
}
