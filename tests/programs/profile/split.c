/* Splits SECONDS of CPU time 70/20/10 over three functions, each in a task of its own. */
#include "common.h"
#include "profile/spin.h"

#ifndef LARGE
#define LARGE large
#endif

NOINLINE void LARGE(double seconds)
{
    SPIN(0.7 * seconds);
}

NOINLINE void medium(double seconds)
{
    SPIN(0.2 * seconds);
}

NOINLINE void small(double seconds)
{
    SPIN(0.1 * seconds);
}

int main(int count, char **arguments)
{
    enum { ROUNDS = 5 };
    CHECK(count == 2);
    double seconds = strtod(arguments[1], NULL) / ROUNDS;
    __itt_domain *domain = __itt_domain_create("app");
    for (int i = 0; i < ROUNDS; i++) {
        BEGIN(domain, "first");
        LARGE(seconds);
        __itt_task_end(domain);
        BEGIN(domain, "second");
        medium(seconds);
        __itt_task_end(domain);
        __itt_task_begin_fn(domain, __itt_null, __itt_null, (void *)small);
        small(seconds);
        __itt_task_end(domain);
    }
    return 0;
}
