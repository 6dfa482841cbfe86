/* Tells a slower program from a busier machine. */
#pragma once

#include "analysis/diff_noise.h"

/* Whether waiting for a core could have made the change. */
bool may_be_stall(const struct judge *judge, const struct change *change, struct series *old,
                  struct series *new);
/* Of the CPU time inside the spans. It is infinite unless both were sampled, and differ. */
double noise_of_cpu(const struct judge *judge, struct series *old, struct series *new);
/* What the spans surely slept longer, or 0 if they do not sleep. */
double sleep_change(const struct judge *judge, struct series *old, struct series *new);
/* The change of CPU time outside spinning, less what sampling may have added to it. */
double judge_work(const struct judge *judge);
