/* The one warning that a guest may print. */
#pragma once

#include "base/base.h"

/* Notes which file descriptor 2 is. */
void warn_prepare(void);
/* Prints a line, if it is the first and descriptor 2 is still that file. The caller blocks signals, and none
 * is left pending by the write. */
void warn_once(const char *format, ...) PRINTF(1);
