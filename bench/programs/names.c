/* NAMES tasks of different names, ROUNDS times over. */
#include <ittnotify.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    __itt_domain *domain = __itt_domain_create("app");
    long names = strtol(arguments[1], NULL, 10);
    for (long rounds = strtol(arguments[2], NULL, 10); rounds > 0; rounds--)
        for (long i = 0; i < names; i++) {
            char name[32];
            snprintf(name, sizeof name, "request %ld", i);
            __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create(name));
            __itt_task_end(domain);
        }
    return 0;
}
