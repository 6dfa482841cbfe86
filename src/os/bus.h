/* Surviving a write to a mapped file that someone has cut short, which raises SIGBUS. */
#pragma once

#include "base/base.h"

/* Installs a handler, once. `repair` says whether the address was ours and can be written again. Any other
 * SIGBUS goes where it would have gone. */
void bus_catch(bool (*repair)(const void *address));
/* False if the program has replaced the handler, or this thread blocks the signal. */
bool bus_is_caught(void);
