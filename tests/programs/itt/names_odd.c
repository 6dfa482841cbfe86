/* Task names taken from user data.
 * Expected: exit 0; 9 tasks, one per name below, each record on one line.
 * Output is valid UTF-8. Valid names read back byte for byte; in the Latin-1
 * name only the bad byte is escaped or replaced. '%' is never interpreted.
 */

#include "common.h"

int main(void)
{
    const char *names[] = {
        "say \"hi\"",
        "C:\\temp\\new",
        "SELECT *\nFROM t",
        "tab\tesc\x1b[0m",
        "100%s %d %n",
        "\xe6\x97\xa5\xe6\x9c\xac \xf0\x9f\x9a\x80",
        "caf\xe9.txt",
        "",
        "a name=b taskid=1,2,3",
    };
    __itt_domain *d = __itt_domain_create("app");
    for (int i = 0; i < 9; i++)
        tasks(d, names[i], 1);
    return 0;
}
