/* The code that a process made or loaded by itself, as of the entry that was taken last.
 * Addresses get reused, so a name is right only at its time. */
#pragma once

#include "reader/symbols.h"

struct code_line {
    uint32_t end_offset, line;
};

struct code_range {
    uint64_t start, size;
    const struct text *name, *source, *module;
    int64_t loaded, unloaded; /* the latter is INT64_MAX until then */
    const struct code_line *lines;
    size_t line_count;
    struct code_range *host;    /* the method that it is inlined into, or NULL */
    struct code_range *inlined; /* the first method inlined into it */
    struct code_range *next_inlined, *next_of_owner;
    bool is_module; /* a whole file, not a function */
};

struct code_map {
    struct pool *pool;
    ARRAY(struct code_range *) ranges; /* all that there ever were */
    void *current;                     /* a search tree of those that are loaded and not inlined */
    struct map owners;                 /* methods and objects by id */
};

void code_take(struct code_map *code, const struct entry *entry);
/* The innermost method at that address, or NULL. */
const struct code_range *code_find(const struct code_map *code, uint64_t address);
/* The name of the outermost, or else the address itself. */
const struct text *code_name(const struct code_map *code, uint64_t address);
void code_free(struct code_map *code);
