/* COUNT steps, each of which computes for some units of about a millisecond and then sleeps for some
 * milliseconds, and a steady task. The work is counted and not timed: a thread that keeps reading its CPU
 * clock on a busy core loses the core between the kernel's ticks, and gets no samples. */
#include <unistd.h>

#include "common.h"

enum { UNIT = 700000 };

/* Each round waits for the one before, so that its speed depends little on what else the core does. */
__attribute__((noinline)) void compute(double units)
{
    unsigned long value = 3;
    for (long left = (long)(units * UNIT); left > 0; left--) {
        value = value * value + 1;
        __asm__ volatile("" : "+r"(value));
    }
}

int main(int count, char **arguments)
{
    CHECK(count == 4);
    __itt_domain *domain = __itt_domain_create("app");
    double computing = strtod(arguments[2], NULL), sleeping = strtod(arguments[3], NULL);
    for (long left = strtol(arguments[1], NULL, 10); left > 0; left--) {
        BEGIN(domain, "step");
        compute(computing);
        if (sleeping > 0)
            usleep((useconds_t)(sleeping * 1000));
        __itt_task_end(domain);
        BEGIN(domain, "steady");
        compute(0.3);
        __itt_task_end(domain);
    }
    return 0;
}
