#include "os/clock.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/aside.h"
#include "os/file.h"
#include "os/posix/clock.h"

static bool kernel_lists_counter(void *)
{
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
    return !(wish && strcmp(wish, "monotonic") == 0) && run_aside(kernel_lists_counter, nullptr);
}

uint64_t clock_thread_cpu(uint32_t tid)
{
    return read_clock((clockid_t)(~tid << 3 | 6)); /* the kernel's name for a thread's scheduler clock */
}

uint64_t clock_process_cpu(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

void clock_sleep(uint64_t ns)
{
    /* libc's is a cancellation point. */
    syscall(SYS_nanosleep, &(struct timespec){(time_t)(ns / SECOND), (long)(ns % SECOND)}, nullptr);
}
