/* How often the kernel took a core from the recorded command: what tells a busy machine from a slow program.
 */
#pragma once

#include "base/base.h"

constexpr uint64_t PREEMPTIONS_UNKNOWN = UINT64_MAX;

/* For the launcher, once it has waited for its command. A failure only leaves them unknown. */
void preemptions_store(const char *folder);
uint64_t preemptions_load(const char *folder);
