/* Names from ELF files and their separate debug files. Nothing is ever fetched from the network. */
#pragma once

#include <gelf.h>
#include <sys/stat.h>

#include "reader/symbols.h"

/* A size that claims more than this many times its compressed bytes is wrong. */
enum { DEFLATE_BEST_RATIO = 1032 };

/* Fills in the origin's wanted addresses, with names in `pool` and the rest in `scratch`. Fails if no file of
 * that build is found. */
bool binary_read(struct origin *origin, struct pool *pool, struct pool *scratch);

/* Returns a descriptor, or -1 unless it is a regular file. Never blocks. A new file is private. */
int open_regular(const char *path, int flags, struct stat *status);

/* The first section of that name that has contents, or NULL. */
Elf_Scn *binary_section(Elf *elf, const char *name, GElf_Shdr *header);

/* elf_names.c: symbols, PLT stubs, and where a function has no name, its start. Either file may be NULL. */
void elf_names_read(struct origin *origin, Elf *code, Elf *debug, struct pool *pool);
/* dwarf_names.c: inlined calls and lines. */
void dwarf_names_read(struct origin *origin, Elf *elf, struct pool *pool, struct pool *scratch);

static inline uint64_t modified_ns(const struct stat *status)
{
    return (uint64_t)status->st_mtim.tv_sec * SECOND + (uint64_t)status->st_mtim.tv_nsec;
}
