/* A daemon closes every descriptor above 2, changes directory and opens its
 * own file, data.txt, in the directory it started in.
 * Expected: exit 0; data.txt is exactly "payload\n"; 10 tasks "before" and
 * 1000 tasks "after", also when the log directory is a relative path.
 */
#include <fcntl.h>
#include <unistd.h>

#include "common.h"

int main(void)
{
    __itt_domain *d = __itt_domain_create("app");
    tasks(d, "before", 10);
    for (int fd = 3; fd < 1024; fd++)
        close(fd);
    int data = open("data.txt", O_WRONLY | O_CREAT | O_TRUNC, 0644);
    if (chdir("/") != 0)
        return 2;
    tasks(d, "after", 1000);
    return write(data, "payload\n", 8) != 8;
}
