/* Preloaded, it stalls all reading after the first MiB: it sends a byte to the socket on standard input, and
 * goes on when that is closed. */
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
ssize_t pread(int descriptor, void *data, size_t size, off_t offset)
{
    static size_t total;
    if (__atomic_add_fetch(&total, size, __ATOMIC_RELAXED) > 1 << 20 &&
        send(STDIN_FILENO, "", 1, MSG_NOSIGNAL) == 1)
        recv(STDIN_FILENO, &(char){0}, 1, 0);
    return syscall(SYS_pread64, descriptor, data, size, offset);
}
