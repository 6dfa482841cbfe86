/* Preloaded, it kills the process at its first ftruncate, which leaves the file at LAST_LENGTH. */
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef LAST_LENGTH
#define LAST_LENGTH length
#endif

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int ftruncate(int descriptor, off_t length)
{
    syscall(SYS_ftruncate, descriptor, (off_t)LAST_LENGTH);
    return raise(SIGKILL);
}
