/* Getting the sampler into the recorded command. */
#pragma once

#include "base/base.h"

/* Adds the preload library to the environment of `command`, or says why that cannot be sampled. */
void preload_for(const char *command, const char *runtime, const char *library, const char *heap);
