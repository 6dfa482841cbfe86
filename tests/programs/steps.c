/* COUNT steps, each of which computes for some milliseconds and then sleeps for some, and a steady task. */
#include <unistd.h>

#include "common.h"
#include "profile/spin.h"

NOINLINE void compute(double seconds)
{
    SPIN(seconds);
}

int main(int count, char **arguments)
{
    CHECK(count == 4);
    __itt_domain *domain = __itt_domain_create("app");
    double computing = strtod(arguments[2], NULL), sleeping = strtod(arguments[3], NULL);
    for (long left = strtol(arguments[1], NULL, 10); left > 0; left--) {
        BEGIN(domain, "step");
        compute(computing / 1000);
        if (sleeping > 0)
            usleep((useconds_t)(sleeping * 1000));
        __itt_task_end(domain);
        BEGIN(domain, "steady");
        SPIN(0.0003);
        __itt_task_end(domain);
    }
    return 0;
}
