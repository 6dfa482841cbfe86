#include "os/warn.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static struct stat original;
static bool may_warn;

void warn_prepare(void)
{
    /* A descriptor that closes on exec was opened by the program itself. */
    may_warn = fstat(STDERR_FILENO, &original) == 0 && fcntl(STDERR_FILENO, F_GETFD) == 0;
}

static bool is_original_and_ready(void)
{
    struct stat now;
    struct pollfd ready = {.fd = STDERR_FILENO, .events = POLLOUT};
    return fstat(STDERR_FILENO, &now) == 0 && now.st_dev == original.st_dev &&
           now.st_ino == original.st_ino && poll(&ready, 1, 0) == 1 && ready.revents == POLLOUT;
}

void warn_once(const char *format, ...)
{
    if (!may_warn || !is_original_and_ready())
        return;
    may_warn = false;
    va_list arguments;
    va_start(arguments, format);
    struct text line = warning_line(format, arguments);
    va_end(arguments);

    sigset_t pending, raised;
    sigpending(&pending);
    if (write(STDERR_FILENO, line.data, line.length) >= 0 || (errno != EPIPE && errno != EFBIG))
        return;
    int signal = errno == EPIPE ? SIGPIPE : SIGXFSZ;
    sigemptyset(&raised);
    sigaddset(&raised, signal);
    if (!sigismember(&pending, signal))
        sigtimedwait(&raised, nullptr, &(struct timespec){});
}
