#include "run/job.h"

#include <stdlib.h>

#include "base/hash.h"

uint64_t job_identity(void)
{
    /* Only a rank belongs to a job: the commands of a batch script or of an interactive step do not. */
    static const char *const variables[] = {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports",
                                            "PMI_KVSNAME",    "PMI_JOBID",
                                            "SLURM_JOB_ID",   "SLURM_STEP_ID"};
    uint64_t identity = 0;
    for (size_t i = 0; job_rank() >= 0 && i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value)
            identity = hash_bytes(value, strlen(value), identity + i);
    }
    return identity;
}

static long number_in(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value ? strtol(value, NULL, 10) : -1;
}

int32_t job_rank(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"};
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (number_in(variables[i]) >= 0)
            return (int32_t)number_in(variables[i]);
    long step = number_in("SLURM_STEP_ID");
    return step >= 0 && step <= INT32_MAX && !getenv("SLURM_PTY_PORT") ? (int32_t)number_in("SLURM_PROCID")
                                                                       : -1;
}
