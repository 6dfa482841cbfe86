#include "unwind/table.h"

static uint8_t fail(struct table *table)
{
    table->failed = true;
    return 0;
}

uint8_t table_copied_byte(struct table *table)
{
    uintptr_t address = table->at++, block_at = address & ~(uintptr_t)(TABLE_BLOCK - 1);
    if (table->failed || !range_holds(table->bounds, address, 1))
        return fail(table);
    if (block_at != table->block_at && !peek_copy(table->block, block_at, TABLE_BLOCK))
        return fail(table);
    table->block_at = block_at;
    return table->block[address - block_at];
}

uint64_t table_unsigned(struct table *table, unsigned size)
{
    uint64_t value = 0;
    if (likely(range_holds(table->direct, table->at, WORD))) {
        value = raw_word(table->at) & (UINT64_MAX >> (64 - 8 * size));
        table->at += size;
        return value;
    }
    for (unsigned i = 0; i < size; i++)
        value |= (uint64_t)table_byte(table) << 8 * i;
    return value;
}

static int64_t extend_sign(uint64_t value, unsigned bits)
{
    return bits && bits < 64 ? (int64_t)(value << (64 - bits)) >> (64 - bits) : (int64_t)value;
}

int64_t table_signed(struct table *table, unsigned size)
{
    return extend_sign(table_unsigned(table, size), 8 * size);
}

uint64_t table_uleb(struct table *table)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = table_byte(table);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    return fail(table);
}

int64_t table_sleb(struct table *table)
{
    uintptr_t start = table->at;
    uint64_t value = table_uleb(table);
    return extend_sign(value, 7 * (unsigned)(table->at - start));
}

uintptr_t table_pointer(struct table *table, uint8_t encoding)
{
    enum { ABSOLUTE = 0x00, RELATIVE = 0x10, BASE = 0x70, SIGNED = 0x08, SIZE = 0x07, LEB = 1 };
    unsigned size = encoding & SIZE;
    if (size > 4 || ((encoding & BASE) != ABSOLUTE && (encoding & BASE) != RELATIVE))
        return fail(table);
    uintptr_t base = encoding & RELATIVE ? table->at : 0;
    if (size == LEB)
        return base + (encoding & SIGNED ? (uint64_t)table_sleb(table) : table_uleb(table));
    size = size ? 1u << (size - 1) : WORD;
    return base + (encoding & SIGNED ? (uint64_t)table_signed(table, size) : table_unsigned(table, size));
}
