/* From an address to its FDE, through the sorted table in .eh_frame_hdr. */
#include "unwind/cfi.h"

/* Linkers write the table in one way only: pairs of signed 32-bit distances from the header. */
enum { INDEX_VERSION = 1, INDEX_ENCODING = 0x3b, INDEX_ENTRY = 8 };

static inline uintptr_t index_entry(struct table *table, uintptr_t header, uintptr_t at)
{
    uint64_t distance = range_holds(table->direct, at, 4) ? raw_half(at) : table_unsigned_at(table, at, 4);
    return header + (uintptr_t)(intptr_t)(int32_t)distance;
}

/* The last FDE that starts at or before `address`, or else the first. 0 if there is none. */
static uintptr_t search(struct table *table, uintptr_t address)
{
    uintptr_t header = table->at;
    if (!header || table_byte(table) != INDEX_VERSION)
        return 0;
    uint8_t section_encoding = table_byte(table), count_encoding = table_byte(table);
    if (table_byte(table) != INDEX_ENCODING)
        return 0;
    table_pointer(table, section_encoding & POINTER_FORMAT);
    uintptr_t count = table_pointer(table, count_encoding), first = table->at;
    if (table->failed || count == 0 || count > table->bounds.size / INDEX_ENTRY)
        return 0;
    while (count > 1) {
        uintptr_t half = count / 2, middle = first + half * INDEX_ENTRY;
        if (index_entry(table, header, middle) <= address)
            first = middle;
        count -= half;
    }
    return index_entry(table, header, first + 4);
}

/* Reads the length that opens a CIE or an FDE, and returns where the entry ends. */
static uintptr_t open_entry(struct table *table, uintptr_t at)
{
    uint64_t length = table_unsigned_at(table, at, 4);
    if (length == UINT32_MAX)
        length = table_unsigned(table, 8);
    table->failed |= !range_holds(table->bounds, table->at, length);
    return table->at + length;
}

static bool rest_of_entry(const struct table *table, uintptr_t end, struct unwind_range *rest)
{
    *rest = (struct unwind_range){table->at, end - table->at};
    return !table->failed && table->at <= end;
}

/* `letters` is the augmentation string after its 'z', first letter lowest. */
static void read_augmentation(struct table *table, uint64_t letters, struct cfi_function *function)
{
    uint64_t size = table_uleb(table);
    uintptr_t end = table->at + size;
    for (; letters; letters >>= 8) {
        uint8_t letter = (uint8_t)letters;
        if (letter == 'R')
            function->encoding = table_byte(table);
        else if (letter == 'P')
            table_pointer(table, table_byte(table) & POINTER_FORMAT);
        else if (letter == 'L')
            table_byte(table);
        else if (letter == 'S')
            function->is_signal = true;
        else if (letter != 'B' && letter != 'G') /* aarch64's signing key and tagged frames have no data */
            break;
    }
    table->at = end;
}

static bool read_cie(struct table *table, uintptr_t at, struct cfi_function *function, bool *augmented)
{
    uintptr_t end = open_entry(table, at);
    if (table_unsigned(table, 4) != 0)
        return false;
    uint8_t version = table_byte(table);
    uint64_t letters = 0;
    for (unsigned shift = 0, letter; (letter = table_byte(table)); shift += 8) {
        if (shift == 64)
            return false;
        letters |= (uint64_t)letter << shift;
    }
    *augmented = (uint8_t)letters == 'z';
    if ((version != 1 && version != 3) || (letters && !*augmented))
        return false;
    function->code_unit = (uint32_t)table_uleb(table);
    function->data_unit = (int32_t)table_sleb(table);
    uint64_t column = version == 1 ? table_byte(table) : table_uleb(table);
    function->return_column = (uint8_t)column;
    function->encoding = 0;
    function->is_signal = false;
    if (*augmented)
        read_augmentation(table, letters >> 8, function);
    return column < REGISTER_COUNT && rest_of_entry(table, end, &function->common);
}

bool cfi_find(struct table *table, uintptr_t address, struct cfi_function *function)
{
    uintptr_t fde = search(table, address);
    if (!fde)
        return false;
    uintptr_t end = open_entry(table, fde), link_at = table->at;
    uint64_t link = table_unsigned(table, 4);
    bool augmented;
    if (!link || !read_cie(table, link_at - link, function, &augmented))
        return false;
    table->at = link_at + 4;
    function->start = table_pointer(table, function->encoding);
    uintptr_t size = table_pointer(table, function->encoding & POINTER_FORMAT);
    if (augmented) {
        uint64_t skipped = table_uleb(table);
        table->at += skipped;
    }
    return address >= function->start && address - function->start < size &&
           rest_of_entry(table, end, &function->own);
}
