/* One rank of a job, without MPI: nested tasks around code with many call paths.
 * usage: rank TASKS */
#include <ittnotify.h>
#include <stdio.h>
#include <stdlib.h>

enum { NAMES = 64 };

static __itt_domain *domain;
static __itt_string_handle *names[NAMES];

static __attribute__((noinline)) void descend(unsigned long way, int depth)
{
    if (!depth) {
        __itt_task_begin(domain, __itt_null, __itt_null, names[way % NAMES]);
        __itt_task_end(domain);
    } else if (way & 1) {
        descend(way >> 1, depth - 1);
        __asm__ volatile("nop");
    } else {
        descend(way >> 1, depth - 1);
        __asm__ volatile("");
    }
}

int main(int count, char **arguments)
{
    domain = __itt_domain_create("bench");
    for (int i = 0; i < NAMES; i++) {
        char name[16];
        snprintf(name, sizeof name, "task %d", i);
        names[i] = __itt_string_handle_create(name);
    }
    __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create("step"));
    for (unsigned long i = 1, tasks = count > 1 ? strtoul(arguments[1], NULL, 10) : 0; i < tasks; i++)
        descend(i, 6);
    __itt_task_end(domain);
    return 0;
}
