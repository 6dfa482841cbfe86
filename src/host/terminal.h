/* What the terminal on a descriptor can do. */
#pragma once

#include "base/base.h"

/* In columns, or 0 if it is no terminal. */
size_t terminal_width(int descriptor);
/* Whether it is a terminal that takes escape sequences. */
bool terminal_is_capable(int descriptor);
/* The same, unless the user has set NO_COLOR. */
bool terminal_has_colour(int descriptor);
/* From now on nothing is a terminal. For a program whose launcher gives it one even when its output is a
 * file. */
void terminal_ignore(void);
