/* A tracepoint's task beside an ITT task, and making and finding SITES tracepoints beside ITT's string
 * handles. */
#include <ittnotify.h>
#include <ittprof.h>

#include "timing.h"

enum { TASKS = 2000000, ROUNDS = 5 };

int main(int count, char **arguments)
{
    long sites = count > 1 ? atol(arguments[1]) : 1, found = 0;
    __itt_domain *domain = __itt_domain_create("bench");
    __itt_string_handle *name = __itt_string_handle_create("task");
    double task = 0, visit = 0, handle = 0, make = 0, find = 0;
    for (int round = 0; round < ROUNDS; round++) {
        TIME(task, TASKS, __itt_task_begin(domain, __itt_null, __itt_null, name); __itt_task_end(domain));
        TIME(visit, TASKS, const ittprof_tracepoint *here = ITTPROF_HERE("visit"); ittprof_begin(here);
             ittprof_end(here));
    }
    uint64_t *ids = calloc((size_t)sites, sizeof *ids);
    char (*names)[32] = calloc((size_t)sites, sizeof *names);
    for (long i = 0; i < sites; i++)
        snprintf(names[i], sizeof *names, "function_%ld", i);
    TIME(handle, sites, __itt_string_handle_create(names[i]));
    TIME(make, sites,
         ids[i] = ittprof_tracepoint_id(
             ittprof_make_tracepoint(&(ittprof_site){names[i], "src/solver/step.cpp", (uint32_t)i % 1000})));
    TIME(find, sites, found += ittprof_find_tracepoint(ids[i * 7919 % sites]) != NULL);
    printf("task_ns %g visit_ns %g handle_ns %g make_ns %g find_ns %g\n", task, visit, handle, make, find);
    free(names);
    free(ids);
    return found != sites;
}
