#pragma once

#include "reader/recording.h"

/* Stores with the recording the names that the processes of this machine need, while their files are at
 * hand. Fails with the cause in errno. */
bool recording_keep_names(struct recording *recording);
