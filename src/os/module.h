/* The program's loaded modules. */
#pragma once

#include "base/base.h"

struct module {
    const char *path; /* as the loader has it, and empty for the program itself */
    uintptr_t bias;   /* what was added to the addresses in the file */
    const void *start;
};

/* Takes no lock from glibc 2.35 on. */
bool module_find(const void *address, struct module *module);
/* Writes an absolute path to a buffer of PATH_MAX bytes. */
void module_path(const struct module *module, char *path);
/* Both are empty if it has none. A note's `owner` is four bytes long. */
struct text module_note(const struct module *module, const char *owner, uint32_t type);
struct text module_build_id(const struct module *module);
/* Copies the name of the function that starts at `offset` from the symbol tables of a module's file. */
bool module_file_symbol(const char *path, uint64_t offset, char *name, size_t size);
/* Whether the module that holds `address` itself exports `symbol`. Takes the loader's lock. */
bool module_exports(const void *address, const char *symbol);
