/* A cursor over a module's bytes. A read that fails gives zero and sets `failed`, which stays set. */
#pragma once

#include "unwind/peek.h"

enum { TABLE_BLOCK = 128 };

struct table {
    uintptr_t at;
    bool failed;
    struct unwind_range bounds;
    struct unwind_range direct; /* read in place, while the rest of `bounds` is copied by the kernel */
    uintptr_t block_at;
    uint8_t block[TABLE_BLOCK];
};

/* `held` says that the module cannot be unloaded while the cursor is in use. */
static inline void table_open(struct table *table, const struct unwind_module *module, bool held)
{
    table->at = module->index;
    table->failed = false;
    table->bounds = module->mapping;
    table->direct = held ? module->tables : (struct unwind_range){0, 0};
    table->block_at = 1; /* no block starts there */
}

uint8_t table_copied_byte(struct table *table);

static inline uint8_t table_byte(struct table *table)
{
    return likely(range_holds(table->direct, table->at, 1)) ? raw_byte(table->at++)
                                                            : table_copied_byte(table);
}

/* A little-endian number of 1 to 8 bytes. */
uint64_t table_unsigned(struct table *table, unsigned size);
int64_t table_signed(struct table *table, unsigned size);
uint64_t table_uleb(struct table *table);
int64_t table_sleb(struct table *table);

static inline uint64_t table_unsigned_at(struct table *table, uintptr_t address, unsigned size)
{
    table->at = address;
    return table_unsigned(table, size);
}

enum { POINTER_FORMAT = 0x0f };

/* A number in one of the DW_EH_PE encodings. An indirect pointer is not followed. */
uintptr_t table_pointer(struct table *table, uint8_t encoding);
