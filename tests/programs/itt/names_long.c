/* Long task names, as C++ templates and SQL statements give.
 * Expected: exit 0; 4 tasks with 4 distinct, complete names: 300 'x' + "A",
 * 300 'x' + "B", 70000 'y', and 200 euro signs (600 bytes of valid UTF-8).
 */

#include "common.h"

int main(void)
{
    static char s[70001];
    __itt_domain *d = __itt_domain_create("app");
    memset(s, 'x', 300);
    s[300] = 'A';
    tasks(d, s, 1);
    s[300] = 'B';
    tasks(d, s, 1);
    memset(s, 'y', 70000);
    tasks(d, s, 1);
    for (int i = 0; i < 200; i++)
        memcpy(s + 3 * i, "\xe2\x82\xac", 4);
    tasks(d, s, 1);
    return 0;
}
