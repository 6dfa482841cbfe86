#include "run/job.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "os/file.h"
#include "os/process.h"

/* The names of variables. */
struct launcher {
    const char *rank, *size, *local_size;
    const char *identity[4];
};

#define SLURM_STEP "SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"

enum { OPEN_MPI, PMIX, PMI, SLURM, LAUNCHERS };

/* The first that gives a rank counts. Inside an allocation, mpirun starts its daemons on other hosts with
 * srun, so the Slurm variables of its ranks are the daemons', and those on its own host have no step. */
static const struct launcher launchers[LAUNCHERS] = {
    [OPEN_MPI] = {"OMPI_COMM_WORLD_RANK",
                  "OMPI_COMM_WORLD_SIZE",
                  "OMPI_COMM_WORLD_LOCAL_SIZE",
                  {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"}},
    [PMIX] = {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", nullptr, {"PMIX_NAMESPACE", "SLURM_RESTART_COUNT"}},
    [PMI] = {"PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS", {"PMI_JOBID", SLURM_STEP}},
    [SLURM] = {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", nullptr, {SLURM_STEP}},
};

/* Or -1. */
static int32_t number_in(const char *variable)
{
    const char *value = variable ? getenv(variable) : nullptr;
    char *end = nullptr;
    long number = value && *value ? strtol(value, &end, 10) : -1;
    return number >= 0 && number <= INT32_MAX && !*end ? (int32_t)number : -1;
}

/* A batch script and the shells of salloc and `srun --pty` have a SLURM_PROCID too, and are no ranks. */
static const struct launcher *find_launcher(void)
{
    bool in_step = number_in("SLURM_STEP_ID") >= 0 && !getenv("SLURM_PTY_PORT");
    for (size_t i = 0; i < LAUNCHERS; i++)
        if (number_in(launchers[i].rank) >= 0 && (i != SLURM || in_step))
            return &launchers[i];
    return nullptr;
}

/* MPICH's Hydra names the job in no variable, but tells its proxy on each host where mpiexec listens. */
static uint64_t hydra_identity(void)
{
    static const char option[] = "\0--control-port";
    struct ancestor ancestors[16];
    size_t count = process_ancestors(ancestors, COUNT_OF(ancestors));
    for (size_t i = 1; i < count; i++) {
        char path[32], arguments[1024];
        snprintf(path, sizeof path, "/proc/%u/cmdline", ancestors[i].pid);
        size_t size = file_read_text(path, arguments, sizeof arguments);
        const char *found = memmem(arguments, size, option, sizeof option);
        if (found && strcmp(basename(arguments), "hydra_pmi_proxy") == 0)
            return hash_bytes(found + sizeof option, strlen(found + sizeof option), 0);
    }
    return 0;
}

uint64_t job_identity(void)
{
    const struct launcher *launcher = find_launcher();
    if (!launcher || number_in(launcher->size) == 1)
        return 0;
    uint64_t identity = launcher == &launchers[PMI] ? hydra_identity() : 0;
    if (identity)
        return identity;
    identity = (uint64_t)number_in(launcher->size);
    for (size_t i = 0; i < COUNT_OF(launcher->identity) && launcher->identity[i]; i++) {
        struct text value = text_of(getenv(launcher->identity[i]));
        identity = hash_bytes(value.data, value.length, identity);
    }
    return identity;
}

int32_t job_rank(void)
{
    const struct launcher *launcher = find_launcher();
    return launcher ? number_in(launcher->rank) : -1;
}

uint32_t job_size(void)
{
    const struct launcher *launcher = find_launcher();
    return launcher ? (uint32_t)MAX(number_in(launcher->size), 0) : 0;
}

/* Slurm lists the ranks of this host. */
static int32_t local_size(const struct launcher *launcher)
{
    int32_t count = number_in(launcher->local_size);
    const char *list = getenv("SLURM_GTIDS");
    if (count <= 0 && list)
        for (count = 1; *list; list++)
            count += *list == ',';
    return count;
}

uint64_t job_host_share(uint64_t amount)
{
    int64_t all = job_size(), here = all ? local_size(find_launcher()) : 0;
    return amount && here > 0 && here < all ? MAX(amount / (uint64_t)all * (uint64_t)here, 1) : amount;
}
