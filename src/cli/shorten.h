/* Making printable UTF-8 text fit a number of columns. */
#pragma once

#include "base/base.h"

/* The columns that a terminal gives it. */
size_t width_of(const char *text);
/* How many of its bytes fit in `room` columns. */
size_t bytes_that_fit(const char *text, size_t room);

/* These work in place, and leave alone what fits. */

/* A C++ name loses its long template arguments, the innermost first, and then its long parameters. */
void shorten_arguments(char *name, size_t room);
/* A C++ name loses all of those, its return type and its outer namespaces. */
void shorten_scopes(char *name, size_t room);
/* Any text loses its middle, since names tend to differ at their ends. Then it fits. */
void shorten_middle(char *text, size_t room);
/* The same, but it loses its start. */
void shorten_start(char *text, size_t room);
