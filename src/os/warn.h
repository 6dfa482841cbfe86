/* The one warning that a guest may print. */
#pragma once

#include <limits.h>
#include <stdarg.h>

#include "base/put.h"

/* Notes which file descriptor 2 is. */
void warn_prepare(void);
/* Prints a line, if it is the first and descriptor 2 is still that file. The caller blocks signals, and none
 * is left pending by the write. */
void warn_once(const char *format, ...) PRINTF(1);

/* Room for two paths and the words around them. Other text from outside is cut by its format. */
enum { WARNING_LENGTH = 2 * PATH_MAX + 256, WARNING_ROOM = 16 + ESCAPE_ROOM * WARNING_LENGTH };

/* The line to print, for the file of each system. */
struct text warning_line(const char *format, va_list arguments);
