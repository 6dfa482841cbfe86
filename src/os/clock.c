#include "os/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "os/aside.h"
#include "os/file.h"

static bool kernel_lists_counter(void *unused)
{
    (void)unused;
    /* A source that the kernel finds unstable leaves this list. */
    char sources[256];
    file_read_text("/sys/devices/system/clocksource/clocksource0/available_clocksource", sources,
                   sizeof sources);
    return strncmp(sources, "tsc ", 4) == 0 || strstr(sources, " tsc ") ||
           strstr(sources, "arch_sys_counter");
}

bool clock_counter_is_trusted(void)
{
    const char *wish = getenv("ITTPROF_CLOCK");
    return !(wish && strcmp(wish, "monotonic") == 0) && run_aside(kernel_lists_counter, NULL);
}

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

uint64_t clock_monotonic(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t clock_wall(void)
{
    return read_clock(CLOCK_REALTIME);
}

uint64_t clock_thread_cpu(uint32_t tid)
{
    return read_clock((clockid_t)(~tid << 3 | 6)); /* the kernel's name for a thread's scheduler clock */
}

uint64_t clock_process_cpu(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

void clock_read_both(uint64_t *ticks, uint64_t *ns)
{
    /* The narrowest of a few tries is one that no interrupt or cache miss fell into. */
    uint64_t narrowest = UINT64_MAX;
    for (int i = 0; i < 4; i++) {
        uint64_t before = clock_counter(), now = clock_monotonic(), width = clock_counter() - before;
        if (width <= narrowest) {
            narrowest = width;
            *ticks = before + width / 2;
            *ns = now;
        }
    }
}

static uint64_t first_ticks, first_ns;

void quick_clock_enable(void)
{
    clock_read_both(&first_ticks, &first_ns);
}

NOINLINE uint64_t quick_clock_renew(struct quick_clock *clock)
{
    clock->rate = 0;
    SIGNAL_FENCE();
    uint64_t before = clock_counter(), ns = clock_monotonic(), ticks = clock_counter();
    if (!first_ns || ns - first_ns < MILLISECOND)
        return ns;
    double rate = (double)(ns - first_ns) / (double)(ticks - first_ticks);
    if ((double)(ticks - before) * rate < 100) { /* or else something came between */
        clock->ticks = ticks; /* the later one, so that no reading is ahead of a true one */
        clock->ns = ns;
        SIGNAL_FENCE();
        clock->rate = (uint64_t)(rate * 0x1p32);
    }
    return ns;
}

void clock_sleep(uint64_t ns)
{
    /* libc's is a cancellation point. */
    syscall(SYS_nanosleep, &(struct timespec){(time_t)(ns / SECOND), (long)(ns % SECOND)}, NULL);
}

static long zone_offset;

void clock_learn_zone(void)
{
    struct tm local;
    if (localtime_r(&(time_t){time(NULL)}, &local))
        zone_offset = local.tm_gmtoff;
}

static long days_in_month(long year, long month)
{
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return month == 2 ? 28 + leap : 30 + ((month + month / 8) & 1);
}

/* gmtime_r would do, but takes a lock that a forked child may find held. */
void clock_stamp(char stamp[CLOCK_STAMP_SIZE])
{
    long now = (long)(clock_wall() / SECOND) + zone_offset, day = now / 86400, year = 1970, month = 1;
    for (; day >= days_in_month(year, month); month = month % 12 + 1) {
        day -= days_in_month(year, month);
        year += month == 12;
    }
    long date = year * 10000 + month * 100 + day + 1;
    long time = now / 3600 % 24 * 10000 + now / 60 % 60 * 100 + now % 60;
    snprintf(stamp, CLOCK_STAMP_SIZE, "%08u_%06u", (unsigned)date % 100000000, (unsigned)time % 1000000);
}
