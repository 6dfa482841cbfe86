/* Workers on this machine. Each is a forked process that answers through a pipe. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/workers.h"

/* Less is read before a process has started and answered. */
constexpr size_t WORTH_A_WORKER = 2 * MIB;

static bool transfer(int descriptor, void *data, size_t size, bool writing)
{
    for (char *at = data, *end = at + size; at < end;) {
        size_t left = (size_t)(end - at);
        ssize_t moved = writing ? write(descriptor, at, left) : read(descriptor, at, left);
        if (moved == 0 || (moved < 0 && errno != EINTR))
            return false;
        at += MAX(moved, 0);
    }
    return true;
}

/* The handle holds the pid and the descriptor. */
static int64_t start(const struct team *team, size_t, struct wire *order)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        struct wire answer = {};
        close(ends[0]);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        bool done = getppid() == parent && workers_serve(team, order, &answer) &&
                    transfer(ends[1], &answer.bytes.count, sizeof answer.bytes.count, true) &&
                    transfer(ends[1], answer.bytes.items, answer.bytes.count, true);
        _exit(!done);
    }
    close(ends[1]);
    if (child < 0)
        close(ends[0]);
    return child < 0 ? -1 : (int64_t)child << 32 | ends[0];
}

static bool collect(int64_t handle, struct wire *answer)
{
    int descriptor = (int)(handle & INT32_MAX), status = 0;
    size_t size;
    bool whole = transfer(descriptor, &size, sizeof size, false) &&
                 transfer(descriptor, ARRAY_REACH(answer->bytes, size), size, false);
    close(descriptor);
    waitpid((pid_t)(handle >> 32), &status, 0);
    if (!whole && WIFSIGNALED(status))
        return fail("a worker was ended by signal %d (%s), so there is no report", WTERMSIG(status),
                    strsignal(WTERMSIG(status)));
    return whole || fail("a worker failed, so there is no report");
}

static size_t cores(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed)
                                                               : (size_t)sysconf(_SC_NPROCESSORS_ONLN);
}

struct team team_of_forks(size_t size, const struct recording *recording, const struct filter *filter)
{
    uint64_t cost = 0;
    ARRAY_EACH (facts, recording->facts)
        cost += file_cost(facts, filter);
    if (!size)
        size = cost < 2 * WORTH_A_WORKER ? 1 : MIN(cores(), cost / WORTH_A_WORKER);
    return (struct team){MIN(size, INT32_MAX), start, collect};
}
