/* What an MPI or Slurm launcher says about this process, through the environment. */
#pragma once

#include "base/base.h"

/* Equal in all ranks of one MPI job or Slurm step, and 0 outside any. */
uint64_t job_identity(void);
/* Or -1. */
int32_t job_rank(void);
