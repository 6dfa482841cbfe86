#pragma once

#include "reader/recording.h"

/* Stores with the recording the names that the processes of this machine need, while their files are at
 * hand, and adds their bytes to `size`. Fails with the cause in errno. */
bool recording_keep_names(struct recording *recording, uint64_t *size);
