#pragma once

#include "reader/recording.h"

/* Seals the files of processes that have ended, and cuts them back to their data. Returns their bytes in all.
 * Adds the events that were lost, and why, to the recording's problems. Stores the names that it needs. */
uint64_t recording_finish(struct recording *recording);
