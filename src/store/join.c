#include "store/join.h"

#include <errno.h>
#include <stdlib.h>

#include "base/parse.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/warn.h"
#include "run/job.h"
#include "run/run.h"

/* Without the launcher, a run is the process that ITTPROF_OUTPUT was set for, and its descendants. */
static uint64_t find_founder(const char *output, const struct ancestor *ancestors, size_t count)
{
    size_t top = 0;
    while (output && top + 1 < count &&
           process_started_with(ancestors[top + 1].pid, "ITTPROF_OUTPUT", output))
        top++;
    return ancestors[top].identity;
}

static bool belongs(const struct run_header *run, const struct ancestor *ancestors, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (ancestors[i].identity == run->founder)
            return true;
    return run->start.run == job_identity();
}

static bool create_from_environment(const char *folder, uint64_t founder)
{
    const char *size = getenv("ITTPROF_MAX_SIZE"), *pause = getenv("ITTPROF_PAUSED");
    uint64_t max_size = 0;
    bool paused = false;
    if (size && *size && !parse_size(size, &max_size)) {
        max_size = 0;
        warn_once("ITTPROF_MAX_SIZE=%.80s is not a size such as 500MB; recording without a limit", size);
    }
    if (pause && !parse_switch(pause, &paused))
        warn_once("ITTPROF_PAUSED=%.80s is neither true nor false; recording from the start", pause);
    return run_create(folder, job_identity(), founder, max_size, paused);
}

static bool enter(struct membership *membership)
{
    membership->run = run_map(membership->folder);
    membership->max_size = membership->run ? job_host_share(membership->run->max_size) : 0;
    return membership->run;
}

/* A folder that holds another run is left alone, and this run takes the next free name beside it. */
static bool join_unlaunched(struct membership *membership, const char *output,
                            const struct ancestor *ancestors, size_t count)
{
    static char wanted[PATH_MAX], fresh[PATH_MAX];
    uint64_t founder = find_founder(output, ancestors, count);
    if ((!output && !run_fresh_name(fresh, 0)) || !path_absolute(wanted, output ? output : fresh))
        return false;
    for (unsigned attempt = 1;; attempt++) {
        if (!path_format(membership->folder, attempt == 1 ? "%s" : "%s-%u", wanted, attempt))
            return false;
        bool created = create_from_environment(membership->folder, founder);
        if (!created && errno != EEXIST)
            return false;
        struct run_header run;
        bool found = run_read(membership->folder, &run);
        if (found && (created || belongs(&run, ancestors, count))) {
            if (created && attempt > 1 && output)
                warn_once("%s holds another run; recording to %s", wanted, membership->folder);
            return enter(membership);
        }
        if (!found && errno != EPROTO)
            return false;
    }
}

bool join_run(struct membership *membership, const struct ancestor *ancestors, size_t count)
{
    const char *output = secure_getenv("ITTPROF_OUTPUT"), *launched = getenv("ITTPROF_RUN");
    output = output && *output ? output : nullptr;
    if (!path_format(membership->folder, "%s", output ? output : "."))
        return false;
    struct run_header run;
    if (launched && output && *output == '/' && run_read(output, &run) &&
        run.start.run == strtoull(launched, nullptr, 16))
        return membership->launched = enter(membership);
    return join_unlaunched(membership, output, ancestors, count);
}
