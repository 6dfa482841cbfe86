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
    return syscall(SYS_timer_settime, timer, 0, &times, nullptr) == 0;
}

struct request {
    struct perf_event_attr event;
    int signal; /* or 0 */
    size_t size;
    struct f_owner_ex owner;
    void *pages;
};

static bool open_event(void *argument)
{
    struct request *request = argument;
    int descriptor =
        (int)syscall(SYS_perf_event_open, &request->event, request->owner.pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor < 0)
        return false;
    if (!request->signal ||
        (fcntl(descriptor, F_SETOWN_EX, &request->owner) == 0 &&
         fcntl(descriptor, F_SETSIG, request->signal) == 0 && fcntl(descriptor, F_SETFL, O_ASYNC) == 0))
        request->pages = pages_map(descriptor, 0, request->size, false);
    int error = errno;
    close(descriptor);
    errno = error;
    return request->pages;
}

/* A user-only software event of the calling thread, which lives for as long as the pages are mapped. */
static void *map_event(struct perf_event_attr event, int signal, size_t size)
{
    event.type = PERF_TYPE_SOFTWARE;
    event.size = PERF_ATTR_SIZE_VER0;
    event.exclude_kernel = event.exclude_hv = 1;
    struct request request = {event, signal, size, {F_OWNER_TID, (pid_t)thread_id()}};
    run_aside(open_event, &request);
    return request.pages;
}

static bool start_event(struct ticker *ticker, int signal, uint64_t counted, uint64_t period)
{
    STORE(has_used_events, true, RELAXED);
    void *page =
        map_event((struct perf_event_attr){.config = counted, .sample_period = period}, signal, page_size());
    STORE(ticker->event, page, RELAXED);
    return page;
}

bool ticker_start_event(struct ticker *ticker, int signal, uint64_t period_ns)
{
    return start_event(ticker, signal, PERF_COUNT_SW_TASK_CLOCK, period_ns);
}

bool ticker_start_faults(struct ticker *ticker, int signal, uint64_t period)
{
    return start_event(ticker, signal, PERF_COUNT_SW_PAGE_FAULTS_MIN, period);
}

void ticker_stop(struct ticker *ticker)
{
    int timer = __atomic_exchange_n(&ticker->timer, 0, __ATOMIC_RELAXED);
    void *event = __atomic_exchange_n(&ticker->event, nullptr, __ATOMIC_RELAXED);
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

/* Minor faults are counted once they are served, which is why the size of the new page is known. */
void *fault_log_open(void)
{
    const uint64_t with_page_size = 1U << 22; /* PERF_SAMPLE_DATA_PAGE_SIZE */
    struct perf_event_attr event = {.config = PERF_COUNT_SW_PAGE_FAULTS_MIN,
                                    .sample_period = 1,
                                    .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | with_page_size,
                                    .watermark = 1,
                                    .wakeup_watermark = UINT32_MAX};
    void *log = map_event(event, 0, 2 * page_size());
    event.sample_type &= ~with_page_size;
    return log || errno != EINVAL ? log : map_event(event, 0, 2 * page_size());
}

size_t fault_log_read(void *log, struct fault *faults)
{
    struct perf_event_mmap_page *page = log;
    const size_t mask = page_size() / sizeof(uint64_t) - 1;
    const uint64_t *words = (const uint64_t *)log + mask + 1, head = LOAD(page->data_head, ACQUIRE);
    size_t count = 0;
    struct perf_event_header header;
    for (uint64_t tail = page->data_tail; faults && tail < head && count < FAULT_LOG_LENGTH;
         tail += header.size) {
        size_t at = tail / sizeof(uint64_t);
        memcpy(&header, &words[at & mask], sizeof header);
        uint64_t size = header.size > 3 * sizeof(uint64_t) ? words[(at + 3) & mask] : 0;
        if (header.type == PERF_RECORD_SAMPLE)
            faults[count++] =
                (struct fault){words[(at + 1) & mask], words[(at + 2) & mask], MAX(size, page_size())};
    }
    STORE(page->data_tail, head, RELEASE); /* lets the kernel write over what has been read */
    return count;
}

void fault_log_close(void *log)
{
    pages_put(log, 2 * page_size());
}
