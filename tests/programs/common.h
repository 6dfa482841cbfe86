/* What most test programs need. */
#pragma once

#define INTEL_ITTNOTIFY_API_PRIVATE
#include <ittnotify.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The static part for other processors and systems is older. Scenarios that need these are not run there. */
#ifndef __itt_formatted_metadata_add
#define OLDER_STATIC_PART
#define __itt_formatted_metadata_add(...) abort()
#define __itt_formatted_metadata_add_overlapped(...) abort()
#define __itt_pause_scoped(scope) abort()
#define __itt_resume_scoped(scope) abort()
#endif

#define S __itt_string_handle_create
#define BEGIN(domain, name) __itt_task_begin(domain, __itt_null, __itt_null, S(name))

#define CHECK(condition) ((condition) ? (void)0 : (perror(#condition), _Exit(2)))

static inline void tasks(__itt_domain *domain, const char *name, long count)
{
    __itt_string_handle *handle = S(name);
    for (long i = 0; i < count; i++) {
        __itt_task_begin(domain, __itt_null, __itt_null, handle);
        __itt_task_end(domain);
    }
}

struct scenario {
    const char *name;
    void (*run)(__itt_domain *domain, char **arguments);
};

/* Runs the scenario that the first argument names, in the domain "app". The last has no name. */
static inline int run_scenario(const struct scenario *scenarios, char **arguments)
{
    for (; arguments[1] && scenarios->name; scenarios++)
        if (strcmp(scenarios->name, arguments[1]) == 0) {
            scenarios->run(__itt_domain_create("app"), arguments + 2);
            return 0;
        }
    return 2;
}
