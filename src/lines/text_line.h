/* The lines of the text log, for the drop-in and for `export --format text`. */
#pragma once

#include "base/put.h"
#include "pairing/entry.h"

/* Writes the entry's line, if its record type has one. */
void text_line(struct out *out, const struct entry *entry);
/* "[LEVEL] __function(...) - prefixmessage" */
void text_message(struct out *out, const char *level, const char *function, const char *prefix,
                  struct text message);
/* Writes nothing if none were lost. */
void text_losses(struct out *out, uint64_t lost);
