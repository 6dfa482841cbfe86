/* The names that `record` keeps with a recording, as docs/format.md describes them. Each machine has one
 * file, to which each `record` that finishes there adds a block. */
#pragma once

#include "reader/symbols.h"

void names_files_load(struct symbols *symbols);

/* Opens this machine's file and waits for its turn at it. Call it before the recording's symbols are used, so
 * that they hold what others have stored. Returns a descriptor, or -1 with the cause in errno. */
int names_file_lock(const struct recording *recording);
/* Resolves the wanted sites and stores them. `size` is that of the rest of the recording, and gets the file's
 * added. */
bool names_file_add(int descriptor, struct symbols *symbols, uint64_t *size);
