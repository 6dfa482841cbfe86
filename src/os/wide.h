/* UTF-16 text, on systems that have it: see HAS_WIDE_TEXT. */
#pragma once

#include "base/base.h"

enum { WIDE_ROOM = 3 }; /* the most bytes that one unit takes */

/* Returns the length in bytes, and adds no zero. Half a surrogate pair becomes U+FFFD. Preserves errno. */
size_t wide_to_utf8(char *to, const wchar_t *wide, size_t units);
