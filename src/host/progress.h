/* A bar on stderr for work that takes over a second. A thread of its own draws it, so the work only counts.
 * Once it is started, any thread may call these, and a forked worker may advance it. */
#pragma once

#include "base/base.h"

/* Starts the clock. Without this call, or unless stderr is a terminal, nothing is ever drawn. */
void progress_start(void);
/* Erases the bar for good. Whatever else may reach the terminal calls this first. */
void progress_stop(void);

/* Around the reading of about that many bytes. Readings may overlap, and then share the bar. */
void progress_begin(uint64_t bytes);
void progress_advance(uint64_t bytes);
void progress_end(void);
