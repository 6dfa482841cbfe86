/* What an MPI or Slurm launcher says about this process, through the environment. */
#pragma once

#include "base/base.h"

/* Equal in all ranks of one MPI job or Slurm step. It is 0 outside any, and in a job of one rank. */
uint64_t job_identity(void);
/* Or -1. */
int32_t job_rank(void);
/* Its ranks, or 0 if the launcher does not say. */
uint32_t job_size(void);
/* This host's part of an amount that the whole job has, by the number of its ranks. Only 0 gives 0. */
uint64_t job_host_share(uint64_t amount);
