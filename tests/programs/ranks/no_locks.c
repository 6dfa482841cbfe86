/* Preloaded, it stands for a file system that has no flock. */
#include <errno.h>

int flock(int descriptor, int operation)
{
    errno = ENOSYS;
    return -1;
}
