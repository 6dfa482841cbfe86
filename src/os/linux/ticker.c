#include "os/ticker.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "os/aside.h"
#include "os/pages.h"
#include "os/process.h"

/* Its address marks the signals of our timers. */
static bool has_used_events;

bool ticker_start_timer(struct ticker *ticker, int signal, uint64_t period_ns)
{
    struct sigevent event = {
        .sigev_value.sival_ptr = &has_used_events, .sigev_signo = signal, .sigev_notify = SIGEV_THREAD_ID};
    struct itimerspec times = {{(time_t)(period_ns / SECOND), (long)(period_ns % SECOND)}, {0, 1}};
    int timer = 0;
    event._sigev_un._tid = (pid_t)thread_id();
    if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
        return false;
    STORE(ticker->timer, timer + 1, RELAXED);
    return syscall(SYS_timer_settime, timer, 0, &times, NULL) == 0;
}

struct request {
    struct ticker *ticker;
    struct f_owner_ex owner;
    int signal;
    uint64_t period_ns;
};

static bool open_event(void *argument)
{
    const struct request *request = argument;
    struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                                    .size = PERF_ATTR_SIZE_VER0,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .sample_period = request->period_ns,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    int descriptor =
        (int)syscall(SYS_perf_event_open, &event, request->owner.pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor < 0)
        return false;
    void *page = NULL;
    if (fcntl(descriptor, F_SETOWN_EX, &request->owner) == 0 &&
        fcntl(descriptor, F_SETSIG, request->signal) == 0 && fcntl(descriptor, F_SETFL, O_ASYNC) == 0)
        page = pages_map(descriptor, 0, page_size(), false);
    int error = errno;
    close(descriptor);
    errno = error;
    STORE(request->ticker->event, page, RELAXED);
    return page;
}

bool ticker_start_event(struct ticker *ticker, int signal, uint64_t period_ns)
{
    STORE(has_used_events, true, RELAXED);
    return run_aside(open_event,
                     &(struct request){ticker, {F_OWNER_TID, (pid_t)thread_id()}, signal, period_ns});
}

void ticker_stop(struct ticker *ticker)
{
    int timer = __atomic_exchange_n(&ticker->timer, 0, __ATOMIC_RELAXED);
    void *event = __atomic_exchange_n(&ticker->event, NULL, __ATOMIC_RELAXED);
    if (timer)
        syscall(SYS_timer_delete, timer - 1);
    if (event)
        pages_put(event, page_size());
}

bool ticker_sent(const siginfo_t *info)
{
    if (info->si_code == SI_TIMER)
        return info->si_value.sival_ptr == &has_used_events;
    return info->si_code == POLL_IN && LOAD(has_used_events, RELAXED);
}
