/* The work runs on a stack of ours, in a thread that lives for some microseconds and has a table of
 * descriptors to itself. It borrows the caller's thread-local data while the caller waits. */
#include "os/aside.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/close_range.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): glibc's names. Sanitizers take a call of `clone` for a fork. */
extern char __libc_single_threaded __attribute__((weak));
int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);
/* NOLINTEND(bugprone-reserved-identifier) */

struct errand {
    bool (*work)(void *argument);
    void *argument;
    bool result;
    int error;
    int started;
};

static int shared = -1;

void aside_share(int descriptor)
{
    shared = descriptor;
}

static void take_own_descriptors(void)
{
    if (syscall(SYS_close_range, shared + 1, ~0U, CLOSE_RANGE_UNSHARE) != 0) {
        if (unshare(CLONE_FILES) == 0)
            close(0); /* before Linux 5.9: a copy of the table, with one place free */
    } else if (shared > 0) {
        syscall(SYS_close_range, 0, shared - 1, 0);
    }
}

static int helper(void *argument)
{
    struct errand *errand = argument;
    /* The caller must be done with libc, and so with errno, before we use them. */
    while (!LOAD(errand->started, ACQUIRE))
        sched_yield();
    take_own_descriptors();
    errand->result = errand->work(errand->argument);
    errand->error = errno;
    return 0;
}

static bool alone_with_a_free_descriptor(void)
{
    if (!&__libc_single_threaded || !__libc_single_threaded)
        return false;
    int probe = open("/", O_PATH | O_CLOEXEC);
    return probe >= 0 && close(probe) == 0;
}

bool run_aside(bool (*work)(void *argument), void *argument)
{
    static alignas(64) char stack[256 * KIB];
    const int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |
                      CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
    struct errand errand = {.work = work, .argument = argument};
    pid_t running = 0;
    if (alone_with_a_free_descriptor() ||
        __clone(helper, stack + sizeof stack, flags, &errand, &running, nullptr, &running) < 0)
        return work(argument);
    pid_t tid = LOAD(running, RELAXED);
    STORE(errand.started, 1, RELEASE);
    /* The kernel clears `running` when the helper is gone, and its writes are visible by then. */
    do
        syscall(SYS_futex, &running, FUTEX_WAIT, tid, nullptr);
    while (LOAD(running, ACQUIRE));
    errno = errand.error;
    return errand.result;
}
