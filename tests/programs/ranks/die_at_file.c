/* Preloaded, it kills the process that starts to read the file that FATAL_FILE names. */
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int flock(int descriptor, int operation)
{
    char link[64], path[PATH_MAX] = "";
    const char *fatal = getenv("FATAL_FILE");
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (fatal && readlink(link, path, sizeof path - 1) > 0 && strcmp(basename(path), fatal) == 0)
        raise(SIGKILL);
    return (int)syscall(SYS_flock, descriptor, operation);
}
