/* Surviving a write to a mapped file that someone has cut short, which raises SIGBUS. */
#pragma once

#include "base/base.h"

struct sigaction;

/* Installs a handler, once. `repair` says whether the address was ours and can be written again. Any other
 * SIGBUS goes where it would have gone. A program that ignores the signal gets no handler, since exec would
 * turn that into the default. */
void bus_catch(bool (*repair)(const void *address));
/* False if the program has replaced the handler, or this thread blocks the signal. */
bool bus_is_caught(void);

/* For a wrapper of sigaction, after a call for SIGBUS; not on Windows. The first turns an answer that names
 * our handler into the program's action. The second goes in front of its new one again. */
void bus_conceal(struct sigaction *old);
void bus_renew(int (*set_action)(int signal, const struct sigaction *action, struct sigaction *old));
