#include "cli/preload.h"

#include <stdio.h>

#include "cli/environment.h"
#include "host/host.h"
#include "os/process.h"
#include "os/program.h"

/* Returns whether preloading is harmless, as it is where it only reaches the command's children. */
static bool check_program(const char *command)
{
    enum program_kind kind = program_kind_in_path(command);
    const char *reason = program_obstacle(kind);
    if (reason)
        say("warning: %s could not be sampled: %s", command, reason);
    return kind != PROGRAM_FOREIGN;
}

void preload_for(const char *command, const char *runtime, const char *library, const char *heap)
{
    bool has_space = strchr(library, ' ');
    if (strpbrk(library, has_space ? ":;" : ":")) {
        say("warning: %s could not be sampled: the loader cannot preload from %s, which has a separator in "
            "it",
            command, library);
        return;
    }
    if (!check_program(command))
        return;
    char filters[32];
    snprintf(filters, sizeof filters, "%lu", process_seccomp_filters());
    setenv("ITTPROF_SECCOMP_FILTERS", filters, 1);
    /* The loader splits LD_PRELOAD at spaces, but not its search path. */
    if (has_space) {
        char *folder = format_string("%.*s", (int)(basename(library) - 1 - library), library);
        environment_add("LD_LIBRARY_PATH", ':', folder, false);
        free(folder);
    } else { /* a program that links another copy gets this one */
        environment_add("LD_PRELOAD", ':', runtime, false);
    }
    environment_add("LD_PRELOAD", ':', has_space ? basename(library) : library, false);
    if (heap) /* it must come before an allocator that the user preloads */
        environment_add("LD_PRELOAD", ':', has_space ? basename(heap) : heap, true);
    /* In front, since of two settings the later one counts. */
    environment_add("ASAN_OPTIONS", ':', "verify_asan_link_order=0", true);
}
